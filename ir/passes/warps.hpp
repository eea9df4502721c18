// The passes over kernels that use warps or fences. They follow `check_bounds`.
#pragma once

#include "ir/kernel/grid.hpp"

namespace onepass::detail::inline ir {

/// How a launch's warps lie in its blocks, which the code is specialised for.
struct WarpLayout {
  WarpLayout() = default;
  explicit WarpLayout(const Grid& grid);

  /// A block extends only along x.
  bool has_one_row = false;
  /// Each row of a block is a whole number of warps.
  bool has_whole_rows = false;
  /// The end of the grid cuts no block short.
  bool has_whole_blocks = false;

  auto operator<=>(const WarpLayout&) const = default;
};

/// Writes each `index` and `thread_index` with `warp` and `lane`, so that it shows which values a
/// warp's lanes share. A lane that has no thread returns at once.
///
///   t = thread_index; if (t < 64)  ->  t = 32 * warp + lane; if (32 * warp < 64)
Function place_in_warps(const Function& function, WarpLayout layout);

/// Puts a `reconverge` before each collective op that some of a warp's lanes might not reach.
/// The function must have been through `place_in_warps`.
Function check_convergence(const Function& function);

/// Writes reductions and scans with shuffles, ballots, shared memory and barriers, and tells the
/// other shuffles which lanes are left. `has_returns` says whether a whole warp may be gone.
Function expand_collectives(const Function& function, bool has_returns);

/// The three passes above. Does nothing to a function that does not use warps.
Function lower_warps(const Function& function, WarpLayout layout);

/// In a function with a fence, puts fences around each atomic whose old value is used. The thread
/// that takes the last ticket then sees what the others wrote, without a fence of its own.
Function fence_atomics(const Function& function);

}  // namespace onepass::detail::inline ir
