// `where(i < n, take(a, i), 0)` computes both arms, so a bad index cannot fail at once. As in a
// kernel, it poisons the element, and fails only if no selection drops that. Here the poison is
// made of ordinary nodes, so it goes wherever the planner puts the values.
#pragma once

#include "ir/planner/plan.hpp"

namespace onepass::detail::inline ir {

struct CheckedGraph {
  Graph graph;
  /// By node: the id that it had, or else one beyond the old graph's.
  std::vector<Id> names;
  std::map<std::int64_t, TakeSite> sites;
};

CheckedGraph check_takes(const Graph& graph);

}  // namespace onepass::detail::inline ir
