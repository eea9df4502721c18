// Slices, transposes, broadcasts and windows are all one thing: an even step along each axis.
#pragma once

#include <optional>
#include <vector>

#include "ir/core/types.hpp"

namespace onepass::detail::inline ir {

/// The element at some coordinates is number `offset + Σ coordinate × stride` of something else:
/// of memory, or of another array counted in row-major order.
struct Layout {
  Shape shape;
  Shape strides;
  std::int64_t offset = 0;

  bool operator==(const Layout&) const = default;
};

/// A set of axes: bit `i` stands for axis `i`.
using AxisSet = std::uint64_t;

constexpr bool includes(AxisSet axes, std::size_t axis) { return (axes >> axis & 1) != 0; }

inline AxisSet all_axes(const Shape& shape) {
  return shape.empty() ? 0 : ~AxisSet{0} >> (max_rank - shape.size());
}

/// The values that belong to these axes.
Shape select_axes(const Shape& values, AxisSet axes);
Layout select_axes(const Layout& layout, AxisSet axes);

inline Layout row_major(const Shape& shape) { return {shape, row_major_strides(shape)}; }

/// The axes that are longer than 1.
AxisSet long_axes(const Shape& shape);

bool is_row_major(const Shape& shape, const Shape& strides);

/// Whether it names each of the numbers from 0 to `count - 1` once, on its axes that have a stride.
bool covers_once(const Layout& layout, std::int64_t count);

/// How many different elements it can name, at most.
std::int64_t distinct_elements(const Layout& layout);

/// Whether axes that have a stride lead to one element twice, as those of a sliding window do.
bool overlaps_itself(const Layout& layout);

Layout broadcast_layout(const Shape& from, const Shape& to);

/// `outer` names elements of an array that is laid out as `inner`. Gives the same as one layout,
/// unless the steps would be uneven, as in a flattened transpose.
std::optional<Layout> compose(const Layout& outer, const Layout& inner);

/// Layouts that are applied one after another. Each after the first takes divisions.
struct Access {
  Layout first;
  std::vector<Layout> then{};

  [[nodiscard]] Access through(const Layout& inner) const;
  bool operator==(const Access&) const = default;
};

}  // namespace onepass::detail::inline ir
