// The kernels of grid_kernels.cpp, written by hand for all cores and the widest vectors.
#pragma once

#include <cstdint>
#include <span>

#include "bench/workloads/picture.hpp"

namespace onepass::bench::by_hand {

/// Prefetches `ahead` values early, which is 0 or 256. The values fill whole cache lines.
template <std::int64_t ahead>
void increment(std::span<double> values);

/// Follows 3 or 4 vectors of pixels at once, which hide each other's latency. It rounds as the
/// reference does.
template <int chains>
void render(Picture picture, std::uint8_t* image);

}  // namespace onepass::bench::by_hand
