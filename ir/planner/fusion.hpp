// Fusion: which nodes go to memory, and which are computed on the way to them. Views are pushed
// down to the leaves, where they become index arithmetic.
#pragma once

#include <optional>
#include <set>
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
  Size bytes = 0;
  /// For a `take`, the stride of the axis that it indexes. For a scan, the results in each row.
  Size step = 0;
  /// If the term is stored for a later group: why the later group does not compute it.
  Cut cut = Cut::none;
  /// For a fold: the axes that it runs along, and whether it is a reduction inside the rows.
  AxisSet folded = 0;
  bool is_nested = false;
  /// Under a piecewise term: the first corner of the box in which the term is needed. The access
  /// starts there, and has the box's shape. Empty for the whole index space.
  Sizes origin{};
  /// The shape of the array.
  Sizes extents{};
  /// The axes of the array along which the data chooses the place, as in a `take` or `put`.
  AxisSet indexed = 0;
  /// Whether a leaf must be in memory, although no element of it is loaded.
  bool is_only_named = false;
  /// For a stored write: the row-major array in memory that it changes, if there is one, and
  /// whether the result begins as that array.
  Id base = no_id;
  bool starts_as_base = false;
};

/// Array work that is fused over one index space.
struct FusionGroup {
  /// The index space. No extent is 1, except in a cell.
  Sizes shape;
  /// The axes that the group's reductions or scan run along, or the indices of its `put` or
  /// `add_at`.
  AxisSet inner = 0;
  /// The axes of the nested reductions.
  AxisSet nested = 0;
  /// Whether some element needs a reduction of its own row, as in a softmax.
  bool broadcasts_back = false;
  /// A node for each term, without a shape. Stored terms are outputs, and views have become casts.
  Graph graph{};
  std::vector<Term> terms{};
  /// If the group was started for a result that nothing reads: why the result joined no other
  /// group.
  Cut apart = Cut::none;
  /// See `split_into_cells`. The origin of a cell is its first corner in the group.
  std::vector<FusionGroup> cells{};
  Sizes origin{};

  /// The cells, or else the group itself.
  [[nodiscard]] std::span<const FusionGroup> boxes() const {
    return cells.empty() ? std::span(this, 1) : std::span(cells);
  }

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

/// `names` gives each node the number by which terms and aliases refer to it. Small parts of the
/// arrays named in `overwritten` are copied out before they are used.
Fusion fuse(const Graph& graph, std::span<const Id> names, const CostModel& model,
            const std::set<Id>& overwritten = {});

}  // namespace onepass::detail::inline ir
