// Turns NumPy-style indices into a layout.
#pragma once

#include <onepass/index.hpp>
#include <span>

#include "ir/core/layout.hpp"

namespace onepass::detail::inline frontend {

struct IndexReader {
  /// Throws unless the indices fit an array of this shape.
  IndexReader(std::string_view operation, const Shape& shape, std::span<const Index> indices);

  Layout layout;
  /// For each of the array's axes, the lowest position taken and the one after the highest.
  Shape lows;
  Shape highs;
};

/// The layout of all windows along the axis, on a new last axis. Throws if no window fits.
Layout window_layout(std::string_view operation, const Shape& shape, std::int64_t window,
                     std::int64_t axis);

/// Whether copying the part, in a launch of its own, costs little beside copying the whole.
bool is_small_part(const Shape& part, const Shape& whole);

}  // namespace onepass::detail::inline frontend
