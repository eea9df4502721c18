#include "ir/passes/warps.hpp"

namespace onepass::detail::inline ir {

WarpLayout::WarpLayout(const Grid& grid)
    : has_one_row(volume(grid.block) == grid.block[0]),
      has_whole_rows(grid.block[0] % warp_size == 0),
      has_whole_blocks(std::ranges::equal(
          grid.threads, grid.block,
          [](std::int64_t threads, std::int64_t block) { return threads % block == 0; })) {}

Function lower_warps(const Function& function, WarpLayout layout) {
  if (!uses_warps(function)) return function;
  return expand_collectives(check_convergence(place_in_warps(function, layout)),
                            function.contains(Op::return_));
}

}  // namespace onepass::detail::inline ir
