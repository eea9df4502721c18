// Lets an example run both alone and under mpirun.
#pragma once

#include <onepass/dataset.hpp>

/// Starts MPI if a launcher has started this process. Otherwise there is one rank.
class Ranks {
 public:
  Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks();

  [[nodiscard]] bool is_first() const { return rank_ == 0; }
  void wait_for_all() const;
  /// On `cuda`, each rank takes a GPU of its machine.
  [[nodiscard]] onepass::Dataset spread(const std::function<onepass::Dataset()>& scan,
                                        onepass::Target target) const;

 private:
  int rank_ = 0;
};
