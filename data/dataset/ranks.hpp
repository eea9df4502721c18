// Keeps the ranks of a cluster in step, also when one of them fails.
#pragma once

#include <exception>
#include <onepass/detail/cluster.hpp>

namespace onepass::detail::inline data::datasets {

/// Whatever may fail on only some ranks runs inside `attempt` or `share`. A failure is held until
/// the ranks next meet, and there all throw that of the lowest rank, so none is left waiting.
class Ranks {
 public:
  /// Null for a process that works alone.
  explicit Ranks(std::shared_ptr<Cluster> cluster)
      : rank(cluster != nullptr ? cluster->rank() : 0),
        size(cluster != nullptr ? cluster->size() : 1),
        cluster_(std::move(cluster)) {}

  /// Does nothing while a failure is held.
  void attempt(const std::function<void()>& work);
  /// Meets the others, and gives what each one's `work` made.
  std::vector<std::string> share(const std::function<std::string()>& work);
  /// The same, but only one rank does the work.
  std::string share_from(int owner, const std::function<std::string()>& work);
  void meet();

  /// Hands the owner's table to the others, or only to rank 0. Those that get none get no rows.
  Table pass_on(int owner, const Table& table, bool is_for_all, Target target);

  const int rank;
  const int size;

 private:
  std::shared_ptr<Cluster> cluster_;
  std::exception_ptr failure_;
};

}  // namespace onepass::detail::inline data::datasets
