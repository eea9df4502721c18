// What each thread must keep across a barrier.
#pragma once

#include <vector>

#include "ir/passes/divergence.hpp"

namespace onepass::detail::inline ir {

class Carried {
 public:
  explicit Carried(const Function& thread);

  [[nodiscard]] const Regions& regions() const { return divergence_.regions(); }
  [[nodiscard]] bool is_uniform(Id id) const {
    return keeps_in_step_ && divergence_.is_uniform(id);
  }

  /// Whether the value is cheap to get back from constants, indices and uniform values. That also
  /// keeps an index consecutive, which a copy in memory would not be.
  [[nodiscard]] bool is_recomputed(Id id) const { return is_recomputed_[id]; }

  /// In order, the values and variables from before the barrier that the code after it needs,
  /// with those that the recomputed ones need in turn.
  [[nodiscard]] std::vector<Id> across(Id barrier) const;

 private:
  const Function& thread_;
  Divergence divergence_;
  /// Otherwise threads may meet at one barrier in different passes of its loop.
  bool keeps_in_step_;
  std::vector<bool> is_recomputed_;
  std::vector<Id> needed_until_;
};

}  // namespace onepass::detail::inline ir
