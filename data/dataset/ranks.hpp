// Keeps the ranks of a cluster in step, also when one of them fails.
#pragma once

#include <exception>
#include <onepass/detail/cluster.hpp>

namespace onepass::detail::inline data::datasets {

/// Work that may fail on only some ranks runs inside `attempt` or a collective operation. An
/// exception is held until the next collective operation, where all ranks throw that of the lowest
/// failing rank. So no rank is left waiting.
class Ranks {
 public:
  /// `cluster` is null for a process that works alone.
  explicit Ranks(std::shared_ptr<Cluster> cluster)
      : rank(cluster != nullptr ? cluster->rank() : 0),
        size(cluster != nullptr ? cluster->size() : 1),
        cluster_(std::move(cluster)) {}

  /// Runs `work` and holds any exception. Does nothing if one is held already.
  void attempt(const std::function<void()>& work);
  /// Runs `work` on every rank, and gives all their results in rank order.
  std::vector<std::string> all_gather(const std::function<std::string()>& work);
  /// Runs `work` on `owner` alone, and gives its result to every rank.
  std::string broadcast(int owner, const std::function<std::string()>& work);
  void barrier();
  /// For a message that a `Ranks` has handed to its cluster.
  static bool tells_of_failure(const std::string& message);

  /// Sends the owner's table to all ranks, or only to rank 0. Other ranks get a table without rows.
  Table send_table(int owner, const Table& table, bool is_for_all, Target target);

  const int rank;
  const int size;

 private:
  std::shared_ptr<Cluster> cluster_;
  std::exception_ptr failure_;
};

}  // namespace onepass::detail::inline data::datasets
