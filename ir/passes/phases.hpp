// A grid kernel as loops over threads. It is cut at its barriers into phases; a host thread runs
// one phase for all threads of a block, then the next. What a thread carries across a barrier is
// computed again, kept once for the block if it is uniform, or else kept in an array. A
// `reconverge` cuts it too, but each warp goes on from there by itself.
#pragma once

#include <vector>

#include "ir/kernel/grid.hpp"

namespace onepass::detail::inline ir {

/// Memory that each host thread needs for itself. Its address goes in `slot`.
struct Workspace {
  std::uint32_t slot;
  std::int64_t fixed_bytes;
  std::int64_t bytes_per_thread;
};

struct Phases {
  /// How a thread left a phase: the number of the phase that it goes on with, or one of the two
  /// constants below.
  using Exit = std::uint16_t;
  static constexpr Exit finished = 0;
  static constexpr Exit returned = 0xFFFF;

  /// A body for each phase, starting with phase 0. They use only `index` 0 and 1, buffers and
  /// parameters.
  std::vector<Function> bodies;
  /// Whether the bodies' `index` counts within a block, and not within the grid.
  bool goes_by_block = false;
  /// Whether the bodies take a warp at a time: `index` 1 is its number in the block, and each
  /// thread is a `lane`. Workspaces then have room for whole warps.
  bool goes_by_warp = false;
  /// By phase: whether it starts at a `reconverge`. Empty if none does.
  std::vector<bool> is_for_one_warp;

  // Slots after the kernel's own:
  /// Holds the z index.
  std::uint32_t z_slot = 0;
  /// The first of three slots that hold the block's index.
  std::uint32_t block_slot = 0;
  /// With several phases: the workspace with an `Exit` for each thread, in row-major order.
  std::uint32_t exits_slot = 0;
  /// With several phases: the first of two workspaces for uniform values. A phase reads the first
  /// and writes the second, so the caller must swap the slots after each phase.
  std::uint32_t carried_slot = 0;
  std::uint32_t slot_count = 0;
  std::vector<Workspace> workspaces;
};

/// No body will run more than `max_lanes` threads at once.
Phases split_into_phases(const Function& thread, std::int64_t max_lanes);

}  // namespace onepass::detail::inline ir
