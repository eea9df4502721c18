// When each array of a plan is dead, and when its memory may be overwritten.
#pragma once

#include <vector>

#include "ir/planner/draft_plan.hpp"

namespace onepass::detail::inline ir {

/// An evaluation that fails must leave each result stored or still computable. So an expiring input
/// is overwritten early only if the temporaries that replace it could be stored in their nodes.
class Lifetimes {
 public:
  Lifetimes(const Graph& graph, const Fusion& fusion, Id array_count);

  /// Whether the group with this number may overwrite the array.
  [[nodiscard]] bool may_overwrite(Id array, std::size_t group) const;
  [[nodiscard]] bool is_read_after(Id array, std::size_t group) const {
    return last_reader_[array] > group;
  }
  /// Whether the array is an input that a failed evaluation would need again.
  [[nodiscard]] bool is_needed_on_failure(Id array) const;

  /// Sets each launch's `expired`, and the plan's `checkpoints`.
  void note_expiries(DraftPlan& plan) const;

 private:
  const Graph& graph_;
  /// Whether each temporary has a node. Those inside a subgraph have none.
  bool has_checkpoints_ = !graph_.contains(Op::invoke);
  /// By group: whether it checks an index.
  std::vector<bool> may_fail_;
  // By array:
  std::vector<std::size_t> last_reader_;
  std::vector<bool> outlives_plan_;
  /// By node: the group after which all results that need it are stored.
  std::vector<std::size_t> last_needed_;
};

}  // namespace onepass::detail::inline ir
