// The numbers in the workloads' definitions.
#pragma once

#include <cstdint>
#include <numbers>
#include <vector>

#include "bench/peers/serve.hpp"
#include "bench/workloads/picture.hpp"

namespace onepass::bench::peer {

inline constexpr float rate = 0.02F;
inline constexpr float volatility = 0.3F;
inline constexpr float root_of_half = std::numbers::sqrt2_v<float> / 2;

/// The counters come in tiles. Each gives the sums of its first half, its second half, and all.
inline constexpr std::int64_t channels = 8;
inline constexpr std::int64_t sums_per_tile = 3;

inline Picture picture_in(const Operands& in) {
  const int* numbers = in[0].as<int>();
  return {.height = numbers[0], .width = numbers[1], .steps = numbers[2]};
}

/// The results of `window_match` are the counts, and the offsets where they are high.
inline void deliver_matches(const Deliver& deliver, const std::int64_t* counts,
                            std::int64_t offsets) {
  constexpr std::int64_t least_count = 400;
  std::vector<std::int64_t> good;
  for (std::int64_t offset = 0; offset < offsets; ++offset) {
    if (counts[offset] >= least_count) good.push_back(offset);
  }
  deliver({bytes(counts, offsets), bytes(good.data(), std::ssize(good))});
}

}  // namespace onepass::bench::peer
