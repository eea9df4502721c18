// Fusion: which nodes go to memory, and which are computed on the way to them. Views are pushed
// down to the leaves, where they become index arithmetic.
#pragma once

#include <optional>
#include <vector>

#include "ir/planner/cost_model.hpp"
#include "ir/planner/cut.hpp"
#include "ir/graph/graph.hpp"

namespace onepass::detail::inline ir {

/// One copy of a node in a group. A node that is read in two ways has two.
struct Term {
  /// The array or scalar that a leaf reads, or that a stored term writes.
  Id array = no_id;
  /// From the group's coordinates to memory, for those.
  Access access{};
  /// The size of that array.
  std::int64_t bytes = 0;
  /// For a `take`, the stride of the axis that it indexes. For a scan, the results in each row.
  std::int64_t step = 0;
  /// If it is stored for a later group: why that one does not compute it.
  Cut cut = Cut::none;
};

/// Work over one space of coordinates.
struct FusionGroup {
  /// No extent is 1.
  Shape shape;
  /// If it has reductions or a scan: the axes that they run along.
  AxisSet inner = 0;
  /// Whether some element needs a reduction of its own row, as in a softmax.
  bool broadcasts_back = false;
  /// The terms, without shapes. Those that are stored are outputs, and a view is a cast.
  Graph graph;
  std::vector<Term> terms;
  /// If it was begun for a result that nothing reads: why no other group took that on.
  Cut apart = Cut::none;
};

/// An output that is only another look at an array in memory.
struct Alias {
  Id node;
  Id base;
  Layout layout;
};

struct Fusion {
  /// In the order to run them.
  std::vector<FusionGroup> groups;
  std::vector<Alias> aliases;
};

/// `names` gives each node the number by which terms and aliases refer to it.
Fusion fuse(const Graph& graph, std::span<const Id> names, const CostModel& model);

}  // namespace onepass::detail::inline ir
