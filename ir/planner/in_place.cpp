#include "ir/planner/in_place.hpp"

#include <algorithm>
#include <numeric>

#include "ir/planner/cells.hpp"
#include "ir/planner/mapping.hpp"

namespace onepass::detail::inline ir {
namespace {

enum class Overlap : std::uint8_t { none, at_same_index, anywhere };

bool are_apart(const AxisWalk& a, const Sizes& a_shape, const AxisWalk& b, const Sizes& b_shape) {
  const auto range_of = [](const AxisWalk& walk, const Sizes& shape) {
    const Size steps = walk.along == AxisWalk::fixed ? 0 : shape[walk.along] - 1;
    return std::minmax({walk.start, walk.start + steps * walk.step});
  };
  const auto [a_low, a_high] = range_of(a, a_shape);
  const auto [b_low, b_high] = range_of(b, b_shape);
  // Walks with a common step may interleave, as the red and black cells of a board do.
  const Size step = common_divisor(a.step, b.step);
  return a_high < b_low || b_high < a_low || (step > 1 && (a.start - b.start) % step != 0);
}

Overlap overlap_of(const Term& read, const Term& write, bool is_same_cell) {
  const Sizes& shape = write.access.first.shape;
  const AxisSet unknown = read.indexed | write.indexed;
  if (is_same_cell && unknown == 0 && read.access == write.access) return Overlap::at_same_index;
  const std::optional<Mapping> reads = mapping_of(read.access, write.extents);
  const std::optional<Mapping> writes = mapping_of(write.access, write.extents);
  if (!reads || !writes || (read.indexed != 0 && read.extents != write.extents))
    return Overlap::anywhere;

  // The axes of the loop whose index shows alike in a coordinate of both.
  AxisSet telling = 0;
  for (std::size_t axis = 0; axis < write.extents.size(); ++axis) {
    if (includes(unknown, axis)) continue;
    const AxisWalk& walk = (*writes)[axis];
    if (are_apart((*reads)[axis], read.access.first.shape, walk, shape)) return Overlap::none;
    if ((*reads)[axis] == walk && walk.along != AxisWalk::fixed)
      telling |= AxisSet{1} << walk.along;
  }
  return is_same_cell && telling == long_axes(shape) ? Overlap::at_same_index : Overlap::anywhere;
}

/// The elements in which a result may differ from its base.
Size count_changed(const FusionGroup& group, Id array) {
  Size count = 0;
  for (const FusionGroup& cell : group.boxes()) {
    for (Id term = 0; term < cell.graph.size(); ++term) {
      if (cell.graph[term].is(role::output) && cell.terms[term].array == array &&
          !is_unchanged(cell, term))
        count += element_count(cell.shape);
    }
  }
  return count;
}

}  // namespace

Accesses::Accesses(const FusionGroup& group) : cells_(group.boxes()) {
  for (std::size_t number = 0; number < cells_.size(); ++number) {
    const FusionGroup& cell = cells_[number];
    for (Id term = 0; term < cell.graph.size(); ++term) {
      const bool is_read = cell.graph[term].op == Op::buffer && !cell.terms[term].is_only_named;
      if (is_read || cell.graph[term].is(role::output))
        places_[cell.terms[term].array].push_back({number, term});
    }
  }
}

bool Accesses::may_share(Id result, Id input,
                         const std::function<bool(Place, Place)>& comes_first) const {
  if (!places_.contains(result) || !places_.contains(input)) return true;
  for (const Place write : places_.at(result)) {
    const FusionGroup& cell = cells_[write.cell];
    if (cell.terms[write.term].base == input && is_unchanged(cell, write.term) && !comes_first)
      continue;
    for (const Place read : places_.at(input)) {
      const Overlap overlap = overlap_of(cells_[read.cell].terms[read.term], cell.terms[write.term],
                                         read.cell == write.cell);
      if (overlap == Overlap::none) continue;
      // A loop over the indexed axes comes back to elements that it has written.
      if (overlap == Overlap::anywhere || cell.inner != 0) return false;
      if (comes_first && !comes_first(read, write)) return false;
    }
  }
  return true;
}

std::vector<Id> plan_writes(FusionGroup& group, const std::function<bool(Id)>& may_overwrite,
                            const std::function<bool(Id)>& is_read_later) {
  std::vector<Id> blocked;
  for (Id term = 0; term < group.graph.size(); ++term) {
    Term& result = group.terms[term];
    if (result.base == no_id) continue;
    const Size changed = count_changed(group, result.array);
    const bool is_small = 2 * changed <= element_count(result.extents);
    const bool is_safe = Accesses(group).may_share(result.array, result.base, {});
    result.starts_as_base = is_scatter(group.graph[term].op) ||
                            (changed > 0 && is_safe && (is_small || may_overwrite(result.base)));
    if (result.starts_as_base) drop_unchanged(group, result.array);
    if (is_small && result.bytes >= tuning::least_write_in_place &&
        (!is_safe || is_read_later(result.base)))
      blocked.push_back(result.base);
  }
  return blocked;
}

}  // namespace onepass::detail::inline ir
