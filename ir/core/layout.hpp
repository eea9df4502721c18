// Strided layouts. Slices, transposes, broadcasts and windows are all an offset and a stride for
// each axis.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "ir/core/symbolic.hpp"

namespace onepass::detail::inline ir {

/// The element at some coordinates is number `offset + Σ coordinate × stride` of something else:
/// of memory, or of another array counted in row-major order.
struct Layout {
  Sizes shape;
  Sizes strides;
  Size offset = 0;

  bool operator==(const Layout&) const = default;
};

/// A set of axes: bit `i` stands for axis `i`.
using AxisSet = std::uint64_t;

constexpr bool includes(AxisSet axes, std::size_t axis) { return (axes >> axis & 1) != 0; }

inline AxisSet all_axes(const Sizes& shape) {
  return shape.empty() ? 0 : ~AxisSet{0} >> (max_rank - shape.size());
}

/// The values that belong to these axes.
Sizes select_axes(const Sizes& values, AxisSet axes);
Layout select_axes(const Layout& layout, AxisSet axes);

inline Layout row_major(const Sizes& shape) { return {shape, row_major_strides(shape)}; }

/// The coordinates of the element with this row-major number.
Sizes coordinates_of(Size number, const Sizes& shape);
/// The lowest and the highest position that a layout with elements reaches.
std::pair<Size, Size> bounds_of(const Layout& layout);

/// The axes that are longer than 1.
AxisSet long_axes(const Sizes& shape);

/// The axes whose strides are not 0.
AxisSet moving_axes(const Sizes& strides);

/// Whether the layout reaches each position from 0 to `count - 1` exactly once, ignoring axes of
/// stride 0.
bool covers_once(const Layout& layout, Size count);

/// An upper bound on the number of different elements that the layout reaches.
Size distinct_elements(const Layout& layout);

/// Whether the layout reaches some element twice, as a sliding window does. Axes of stride 0 do not
/// count.
bool overlaps_itself(const Layout& layout);

Layout broadcast_layout(const Sizes& from, const Sizes& to);

/// Combines two layouts into one, where `outer` indexes an array that is laid out as `inner`. Empty
/// if no constant strides can express the result, as for a flattened transpose.
std::optional<Layout> compose(const Layout& outer, const Layout& inner);

/// Layouts that are applied one after another. Each after the first costs divisions, to turn a
/// position back into coordinates.
struct Access {
  Layout first;
  std::vector<Layout> then{};

  /// This access followed by `inner`, which is composed with the last layout if possible.
  [[nodiscard]] Access through(const Layout& inner) const;
  bool operator==(const Access&) const = default;
};

}  // namespace onepass::detail::inline ir
