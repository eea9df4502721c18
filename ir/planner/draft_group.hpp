// A fusion group while the planner is still adding terms to it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/planner/fusion.hpp"
#include "ir/planner/pieces.hpp"

namespace onepass::detail::inline ir {

/// A term of a `DraftGroup`. Unlike in a `FusionGroup`, users come before their operands.
struct DraftTerm {
  Id node = no_id;
  /// Maps the group's coordinates to the node's elements in row-major order, or to memory if the
  /// term is gathered.
  Access access{};
  /// How many reductions of the group lie between the term and a stored result.
  int depth = 0;
  /// Whether the term names an array in memory, such as the table of a `take`.
  bool is_gathered = false;
  /// Whether the term is a direct operand of a reduction or scan.
  bool starts_loop = false;
  /// Whether the group computes the term from its operands. Otherwise the term is a leaf.
  bool is_computed = false;
  bool is_stored = false;
  Size step = 0;
  std::vector<Id> operands{};
  Cut cut = Cut::none;
  AxisSet folded = 0;
  bool is_nested = false;
  // As in `Term`:
  Sizes origin{};
  AxisSet indexed = 0;
  /// Why the user needs the whole node in memory, if it `is_gathered`.
  Cut need = Cut::none;
  /// Whether a write has the term as its base, and whether anything else uses it.
  bool is_base = false;
  bool is_read = true;
};

/// The rows of a reduction. Reductions with equal `RowKind`s can share loops.
struct RowKind {
  Sizes extents;
  bool is_ordered = false;
  bool runs_across = false;

  bool operator==(const RowKind&) const = default;
};

/// Counts intermediate arrays that are all in memory while one group runs.
struct Temporaries {
  int count = 0;
  Cost bytes = 0;

  /// Whether the group should take on no more. Without a limit, `x = f(x); total += sum(x);` in a
  /// loop would store every step before summing any.
  [[nodiscard]] bool are_enough() const { return count >= 8 && bytes >= 1 << 25; }
};

struct DraftGroup {
  Sizes shape;
  bool may_reduce = false;
  std::optional<AxisSet> inner{};
  RowKind kind{};
  bool broadcasts_back = false;
  /// The axes of the nested reductions, and whether one of those is long.
  AxisSet nested = 0;
  bool has_long_nested = false;
  /// Whether the nest will be tiled, and whether it has a matrix product.
  bool has_reuse = false;
  bool has_product = false;
  /// The elements of the largest array that the first reduction reads.
  Size substance = 0;
  std::vector<DraftTerm> terms{};
  /// The groups that read this group's results.
  std::vector<Id> readers{};
  Temporaries written{};
  /// The temporaries of which the group needs only a reduction, or a small part.
  Temporaries summarised{};
  Cut apart = Cut::none;
  Edges edges{};

  [[nodiscard]] AxisSet parallel() const { return all_axes(shape) & ~inner.value_or(0) & ~nested; }
  [[nodiscard]] Size count(AxisSet axes) const { return element_count(select_axes(shape, axes)); }
  /// The axes, other than nested ones, along which the term stays in place.
  [[nodiscard]] AxisSet invariant(const DraftTerm& term) const {
    return all_axes(shape) & ~nested & ~moving_axes(term.access.first.strides);
  }
  [[nodiscard]] bool is_full() const { return written.are_enough() || summarised.are_enough(); }
};

/// A term of a draft group.
struct Place {
  Id group;
  Id term;
};

/// Extends a layout to `shape` with strides of 0. A group gains axes when it takes on a reduction,
/// and its earlier terms are broadcast along them.
void extend(Layout& layout, const Sizes& shape);
/// The same, except for a term in a box, whose group never gains axes.
inline void extend(DraftTerm& term, const Sizes& shape) {
  if (term.origin.empty()) extend(term.access.first, shape);
}

/// The order to run the groups in.
std::vector<Id> producers_first(std::span<const DraftGroup> groups);

/// Turns a draft into a `FusionGroup`, moving from its terms. `names` is as for `fuse`.
FusionGroup finish(DraftGroup& draft, const Graph& graph, std::span<const Id> names);

}  // namespace onepass::detail::inline ir
