#include "runtime/device/host_device.hpp"

namespace onepass::detail::inline runtime {

void check_host_limits(const Grid& grid, std::int64_t shared_bytes) {
  constexpr std::int64_t max_block_threads = 1024;
  constexpr std::int64_t max_block_depth = 64;
  constexpr std::int64_t max_shared_bytes = std::int64_t{227} << 10;
  if (volume(grid.block) > max_block_threads) {
    raise<LimitError>("a block of {} threads is over the limit of {}; use more, smaller blocks",
                      volume(grid.block), max_block_threads);
  }
  if (grid.block[2] > max_block_depth) {
    raise<LimitError>("a block of {} threads along z is over the limit of {}; use x or y",
                      grid.block[2], max_block_depth);
  }
  if (shared_bytes > max_shared_bytes) {
    raise<LimitError>("{} bytes of shared memory are over the limit of {}", shared_bytes,
                      max_shared_bytes);
  }
}

}  // namespace onepass::detail::inline runtime
