#pragma once

#include <algorithm>

#include "codegen/llvm/entry.hpp"
#include "ir/kernel/kernel.hpp"

namespace onepass::detail::inline runtime {

/// Cuts an extent into tiles. Unless their width is limited, they are contiguous in row-major
/// order: pieces of a row, or whole rows.
class Tiling {
 public:
  /// Pieces are whole vectors, so that only the end of a row has a tail.
  Tiling(Extent extent, std::int64_t elements, std::int64_t max_width = INT64_MAX)
      : extent_(extent),
        width_(std::min({extent.width, max_width, round_up(elements, 2 * max_lanes)})),
        height_(std::max<std::int64_t>(1, elements / width_)),
        across_(ceil_divide(extent.width, width_)) {}

  [[nodiscard]] std::int64_t count() const {
    return across_ * ceil_divide(extent_.height, height_);
  }
  [[nodiscard]] std::int64_t max_elements() const { return width_ * height_; }

  void place(std::int64_t number, Tile& tile) const {
    tile.x_begin = number % across_ * width_;
    tile.x_end = std::min(tile.x_begin + width_, extent_.width);
    tile.y_begin = number / across_ * height_;
    tile.y_end = std::min(tile.y_begin + height_, extent_.height);
    tile.width = extent_.width;
    tile.scratch_origin = tile.y_begin * extent_.width + tile.x_begin;
  }

 private:
  Extent extent_;
  std::int64_t width_;
  std::int64_t height_;
  std::int64_t across_;
};

}  // namespace onepass::detail::inline runtime
