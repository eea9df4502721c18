// Bounds checks for `take`. `where(i < n, take(a, i), 0)` computes both arms, so a bad index cannot
// fail at once. As in a kernel, a bad index poisons the element, and is an error only if no
// selection drops the element. Here the poison is made of ordinary nodes, so it goes wherever the
// planner puts the values.
#pragma once

#include "ir/planner/draft_plan.hpp"

namespace onepass::detail::inline ir {

struct CheckedGraph {
  Graph graph;
  /// By node: its id in the original graph, or for an added node an id beyond that graph's.
  std::vector<Id> names;
  std::map<std::int64_t, TakeSite> sites;
};

CheckedGraph check_takes(const Graph& graph);

}  // namespace onepass::detail::inline ir
