#include "frontend/trace/launch_shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace onepass::detail::inline frontend {
namespace {

/// Enough threads to fill a GPU's multiprocessors, with a warp along x where rows are that long.
/// With `has_warps`, no warp spans two rows.
Triple choose_block(Triple threads, bool has_warps) {
  if (has_warps) threads[0] = std::max<std::int64_t>(threads[0], warp_size);
  constexpr std::int64_t block_threads = 256;
  const Triple most{threads[1] > 1 || threads[2] > 1 ? 32 : block_threads, block_threads, 64};
  Triple block{};
  std::int64_t room = block_threads;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    block[axis] = std::min(
        {static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(threads[axis])), most[axis], room});
    room /= block[axis];
  }
  return block;
}

}  // namespace

Grid grid_for(const std::optional<Dimensions>& blocks, const Dimensions& threads, bool has_warps) {
  // Up to this many threads, every index is exact as a double.
  constexpr double max_threads = 0x1p53;
  const Triple repeats = blocks ? blocks->counts : Triple{1, 1, 1};
  double total = 1;
  for (const Triple& counts : {repeats, threads.counts}) {
    if (std::ranges::min(counts) < 0)
      raise<LaunchError>("the counts ({}) of a launch must not be negative",
                         fmt::join(counts, ", "));
    for (const std::int64_t count : counts)
      total *= static_cast<double>(std::max<std::int64_t>(count, 1));
  }
  if (total > max_threads) raise<LimitError>("{} threads are over the limit of 2^53", total);
  if (!blocks) return {threads.counts, choose_block(threads.counts, has_warps)};
  return {{repeats[0] * threads.counts[0], repeats[1] * threads.counts[1],
           repeats[2] * threads.counts[2]},
          threads.counts};
}

}  // namespace onepass::detail::inline frontend
