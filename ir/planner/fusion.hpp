// Fusion: which nodes go to memory, and which are computed on the way to them. Views are pushed
// down to the leaves, where they become index arithmetic.
#pragma once

#include <optional>
#include <vector>

#include "ir/graph/graph.hpp"
#include "ir/planner/cost_model.hpp"
#include "ir/planner/cut.hpp"

namespace onepass::detail::inline ir {

/// One copy of a node in a group. A node that is read in two ways has two.
struct Term {
  /// The array or scalar that a leaf reads, or that a stored term writes.
  Id array = no_id;
  /// Maps the group's coordinates to the memory of that array.
  Access access{};
  /// The size of that array.
  std::int64_t bytes = 0;
  /// For a `take`, the stride of the axis that it indexes. For a scan, the results in each row.
  std::int64_t step = 0;
  /// If the term is stored for a later group: why the later group does not compute it.
  Cut cut = Cut::none;
  /// For a fold: the axes that it runs along, and whether it is a reduction inside the rows.
  AxisSet folded = 0;
  bool is_nested = false;
};

/// Array work that is fused over one index space.
struct FusionGroup {
  /// The index space. No extent is 1.
  Shape shape;
  /// The axes that the group's reductions or scan run along, if it has any.
  AxisSet inner = 0;
  /// The axes of the nested reductions.
  AxisSet nested = 0;
  /// Whether some element needs a reduction of its own row, as in a softmax.
  bool broadcasts_back = false;
  /// A node for each term, without a shape. Stored terms are outputs, and views have become casts.
  Graph graph;
  std::vector<Term> terms;
  /// If the group was started for a result that nothing reads: why the result joined no other
  /// group.
  Cut apart = Cut::none;

  /// Whether the term is an input or a result.
  [[nodiscard]] bool is_in_memory(Id term) const {
    return graph[term].operand_count == 0 || graph[term].is(role::output);
  }
};

/// An output that is only a view of `base`, an array in memory.
struct Alias {
  Id node;
  Id base;
  Layout layout;
};

struct Fusion {
  /// In the order in which they run.
  std::vector<FusionGroup> groups;
  std::vector<Alias> aliases;
};

/// `names` gives each node the number by which terms and aliases refer to it.
Fusion fuse(const Graph& graph, std::span<const Id> names, const CostModel& model);

}  // namespace onepass::detail::inline ir
