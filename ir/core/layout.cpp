#include "ir/core/layout.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {
namespace {

/// A layout that reaches the same positions in the same order, with as few axes as possible.
Layout merged(const Layout& layout) {
  Layout result{{}, {}, layout.offset};
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const Size extent = layout.shape[axis];
    if (extent == 1) continue;
    const std::size_t last = result.shape.size() - 1;
    if (!result.shape.empty() && result.strides[last] == layout.strides[axis] * extent) {
      result.shape[last] *= extent;
      result.strides[last] = layout.strides[axis];
    } else {
      result.shape.push_back(extent);
      result.strides.push_back(layout.strides[axis]);
    }
  }
  return result;
}

/// The layout without its axes of extent 1 or stride 0.
Layout moving_part(const Layout& layout) {
  return select_axes(layout, long_axes(layout.shape) & moving_axes(layout.strides));
}

/// The number of positions from the lowest that the layout reaches to the highest.
Size reach(const Layout& layout) {
  Size numbers = 1;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis)
    numbers += (layout.shape[axis] - 1) * magnitude(layout.strides[axis]);
  return numbers;
}

}  // namespace

Sizes select_axes(const Sizes& values, AxisSet axes) {
  Sizes selected;
  for (std::size_t axis = 0; axis < values.size(); ++axis) {
    if (includes(axes, axis)) selected.push_back(values[axis]);
  }
  return selected;
}

Layout select_axes(const Layout& layout, AxisSet axes) {
  return {select_axes(layout.shape, axes), select_axes(layout.strides, axes), layout.offset};
}

Sizes coordinates_of(Size number, const Sizes& shape) {
  Sizes coordinates = shape;
  for (std::size_t axis = shape.size(); axis-- > 0; number /= shape[axis])
    coordinates[axis] = number % shape[axis];
  return coordinates;
}

std::pair<Size, Size> bounds_of(const Layout& layout) {
  std::pair bounds(layout.offset, layout.offset);
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    (layout.strides[axis] < 0 ? bounds.first : bounds.second) +=
        (layout.shape[axis] - 1) * layout.strides[axis];
  }
  return bounds;
}

AxisSet long_axes(const Sizes& shape) {
  AxisSet axes = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) axes |= AxisSet{1} << axis;
  }
  return axes;
}

AxisSet moving_axes(const Sizes& strides) {
  AxisSet axes = 0;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] != 0) axes |= AxisSet{1} << axis;
  }
  return axes;
}

bool covers_once(const Layout& layout, Size count) {
  const Layout moving = moving_part(layout);
  Size covered = 1;
  for (std::size_t step = 0; step < moving.shape.size(); ++step) {
    const Size* next = std::ranges::find(moving.strides, covered);
    if (next == moving.strides.end()) return false;
    covered *= moving.shape[next - moving.strides.begin()];
  }
  return layout.offset == 0 && covered == count;
}

Size distinct_elements(const Layout& layout) {
  const Layout moving = moving_part(layout);
  return smaller(element_count(moving.shape), reach(moving));
}

bool overlaps_itself(const Layout& layout) {
  Size count = 1;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis)
    count *= layout.strides[axis] != 0 ? layout.shape[axis] : 1;
  return count > 0 && count > reach(layout);
}

Layout broadcast_layout(const Sizes& from, const Sizes& to) {
  Layout layout{to, to};
  const std::size_t missing = to.size() - from.size();
  Size stride = 1;
  for (std::size_t axis = to.size(); axis-- > 0;) {
    const Size extent = axis < missing ? 1 : from[axis - missing];
    layout.strides[axis] = extent == 1 ? 0 : stride;
    stride *= extent;
  }
  return layout;
}

// Each of the outer axes moves the inner coordinates by a fixed amount, as long as none of them
// runs past its extent and carries into the next.
std::optional<Layout> compose(const Layout& outer, const Layout& inner) {
  const Layout axes = merged(inner);
  const Sizes start = coordinates_of(outer.offset, axes.shape);
  Sizes lowest = start;
  Sizes highest = start;
  Layout result{outer.shape, outer.strides, axes.offset};
  for (std::size_t i = 0; i < start.size(); ++i) result.offset += start[i] * axes.strides[i];

  for (std::size_t axis = 0; axis < outer.shape.size(); ++axis) {
    result.strides[axis] = 0;
    if (outer.shape[axis] == 1 || outer.strides[axis] == 0) continue;
    const Sizes next = coordinates_of(outer.offset + outer.strides[axis], axes.shape);
    for (std::size_t i = 0; i < start.size(); ++i) {
      const Size move = next[i] - start[i];
      (move < 0 ? lowest : highest)[i] += move * (outer.shape[axis] - 1);
      if (lowest[i] < 0 || highest[i] >= axes.shape[i]) return std::nullopt;
      result.strides[axis] += move * axes.strides[i];
    }
  }
  return result;
}

Access Access::through(const Layout& inner) const {
  Access result = *this;
  if (inner.offset == 0 && is_row_major(inner.shape, inner.strides)) return result;
  Layout& last = then.empty() ? result.first : result.then.back();
  if (std::optional<Layout> both = compose(last, inner)) {
    last = std::move(*both);
  } else {
    result.then.push_back(merged(inner));
  }
  return result;
}

}  // namespace onepass::detail::inline ir
