// A layout in terms of the coordinates of the array that it reads or writes.
#pragma once

#include <optional>
#include <vector>

#include "ir/core/layout.hpp"

namespace onepass::detail::inline ir {

/// How a layout moves along one axis of an array.
struct AxisWalk {
  static constexpr std::size_t fixed = SIZE_MAX;

  Size start = 0;
  /// The coordinate changes by `step` for each index of the layout's axis `along`.
  Size step = 0;
  std::size_t along = fixed;

  bool operator==(const AxisWalk&) const = default;
};

/// By axis of the array.
using Mapping = std::vector<AxisWalk>;

/// Empty unless each axis of the layout moves along at most one axis of the row-major array, and no
/// two along the same. Slices, transposes and broadcasts have a mapping; windows and most reshapes
/// have none.
std::optional<Mapping> mapping_of(const Access& access, const Sizes& array);

}  // namespace onepass::detail::inline ir
