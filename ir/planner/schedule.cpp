#include "ir/planner/schedule.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {
namespace {

void append_axes(Schedule& schedule, const Nest& nest, Axis::Kind kind, AxisSet axes) {
  const Sizes& shape = nest.group.shape;
  std::vector<std::size_t> order = nest.in_memory_order(axes);
  if (kind != Axis::Kind::parallel && nest.is_ordered()) std::ranges::sort(order);
  const std::size_t first = schedule.axes.size();
  for (const std::size_t axis : order) {
    const auto continues = [&](const Sizes& strides) {
      return strides[schedule.axes.back().dimensions[0].last] == strides[axis] * shape[axis];
    };
    const bool merges =
        schedule.axes.size() > first && continues(nest.cells()) &&
        std::ranges::all_of(nest.arrays(), [&](Id term) { return continues(nest.strides(term)); });
    Axis& merged = merges ? schedule.axes.back() : schedule.axes.emplace_back(Axis{kind});
    merged.covers |= AxisSet{1} << axis;
    merged.extent *= shape[axis];
    merged.dimensions = {{axis, merged.extent}};
    if (kind != Axis::Kind::parallel) merged.task = merged.extent;
  }
}

}  // namespace

std::optional<Size> Axis::stride_in(const Sizes& strides) const {
  for (std::size_t i = 1; i < dimensions.size(); ++i) {
    if (strides[dimensions[i - 1].last] != strides[dimensions[i].last] * dimensions[i].extent)
      return std::nullopt;
  }
  return strides[dimensions.back().last];
}

void Axis::unroll_fully() {
  task = extent;
  step = {.unroll = static_cast<int>(extent)};
}

std::vector<std::size_t> Schedule::where(const std::function<bool(const Axis&)>& holds) const {
  std::vector<std::size_t> found;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (holds(axes[axis])) found.push_back(axis);
  }
  return found;
}

std::vector<std::size_t> Schedule::loops_over(AxisSet covered) const {
  return where(
      [&](const Axis& axis) { return (axis.covers & covered) != 0 && !axis.is_unrolled(); });
}

Size Schedule::pieces() const {
  Size count = 1;
  for (const Axis& axis : axes) count *= axis.kind == Axis::Kind::folded ? axis.tasks() : 1;
  return count;
}

bool Schedule::has_blocks() const {
  return std::ranges::any_of(axes, [](const Axis& axis) { return axis.block > 0; });
}

Size Schedule::tiles() const {
  Size count = 1;
  for (const Axis& axis : axes) count *= axis.is_tiled() ? axis.tiles() : 1;
  return count;
}

std::int64_t Schedule::copies() const {
  std::int64_t count = 1;
  for (const Axis& axis : axes) count *= axis.kind == Axis::Kind::parallel ? axis.step.unroll : 1;
  return count;
}

Schedule plain_schedule(const Nest& nest) {
  Schedule schedule{.cost = Cost(nest.element_cost())};
  append_axes(schedule, nest, Axis::Kind::parallel, nest.parallel);
  append_axes(schedule, nest, Axis::Kind::folded, nest.group.inner);
  for (const Term& term : nest.group.terms) {
    if (term.is_nested) append_axes(schedule, nest, Axis::Kind::nested, term.folded);
  }
  return schedule;
}

void fuse_axes(Schedule& schedule, std::size_t first, std::size_t last) {
  if (last <= first + 1) return;
  const auto begin = schedule.axes.begin() + static_cast<std::ptrdiff_t>(first);
  const auto end = schedule.axes.begin() + static_cast<std::ptrdiff_t>(last);
  for (const Axis& inner : std::span(begin + 1, end)) {
    begin->dimensions.insert(begin->dimensions.end(), inner.dimensions.begin(),
                             inner.dimensions.end());
    begin->covers |= inner.covers;
    begin->extent *= inner.extent;
    begin->task *= inner.task;
  }
  schedule.axes.erase(begin + 1, end);
}

Sizes fit_box(const Sizes& extents, Size most) {
  Sizes box = extents;
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    most = larger(most, 1);
    box[axis] = ceil_divide(extents[axis], ceil_divide(extents[axis], most));
    most /= extents[axis];
  }
  return box;
}

}  // namespace onepass::detail::inline ir
