// Turns NumPy-style indices into a layout.
#pragma once

#include <onepass/array.hpp>
#include <onepass/index.hpp>
#include <span>

#include "ir/core/layout.hpp"
#include "ir/graph/payload.hpp"
#include "runtime/eval/node.hpp"

namespace onepass::detail::inline frontend {

struct IndexReader {
  /// Throws unless the indices fit an array of this shape.
  IndexReader(std::string_view operation, const Shape& shape, std::span<const Index> indices);

  /// An array as the index of an axis. The layout takes position 0 there.
  struct Pick {
    std::size_t axis;
    NodePtr position;
  };

  Layout layout;
  /// The positions taken along each of the array's axes, if they are all those of a box, in order.
  Shape box;
  bool is_box = true;
  std::vector<Pick, Recycler<Pick>> picks;
};

/// The row-major positions that the picks add in an array of this shape.
Array<std::int64_t> offsets_of(std::span<const IndexReader::Pick> picks, const Shape& shape,
                               payload::Caller caller);

/// The layout of all windows along the axis, on a new last axis. Throws if no window fits.
Layout window_layout(std::string_view operation, const Shape& shape, std::int64_t window,
                     std::int64_t axis);

}  // namespace onepass::detail::inline frontend
