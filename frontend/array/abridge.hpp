// Which elements of a long axis are printed.
#pragma once

#include <cstdint>
#include <vector>

namespace onepass::detail::inline frontend {

/// Stands for the positions that are left out.
inline constexpr std::int64_t gap = -1;

/// All positions, or `edge` of them from each end with a gap between.
inline std::vector<std::int64_t> shown_positions(std::int64_t extent, bool abridges,
                                                 std::int64_t edge) {
  std::vector<std::int64_t> positions;
  for (std::int64_t position = 0; position < extent; ++position) {
    if (abridges && position == edge && extent > 2 * edge) {
      positions.push_back(gap);
      position = extent - edge;
    }
    positions.push_back(position);
  }
  return positions;
}

}  // namespace onepass::detail::inline frontend
