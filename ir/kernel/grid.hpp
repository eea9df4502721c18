// Grid kernels: the shape of a launch, the arguments that every one has, and how it reports a
// fault.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

/// x, y and z.
using Triple = std::array<std::int64_t, 3>;

constexpr std::int64_t volume(const Triple& size) { return size[0] * size[1] * size[2]; }

/// The point that is `position`-th when x changes fastest.
constexpr Triple unflatten(std::int64_t position, const Triple& size) {
  return {position % size[0], position / size[0] % size[1], position / size[0] / size[1]};
}

struct Grid {
  /// Need not be a multiple of the block: the last blocks are then cut short.
  Triple threads;
  Triple block;
  /// How many elements each thread goes through, if that is known.
  std::int64_t row_length = 0;

  [[nodiscard]] Triple blocks() const {
    return {ceil_divide(threads[0], block[0]), ceil_divide(threads[1], block[1]),
            ceil_divide(threads[2], block[2])};
  }
};

namespace grid_slot {
/// The size of the grid in threads, and the size of a block. Each takes three slots.
inline constexpr std::uint32_t threads = 0;
inline constexpr std::uint32_t block = 3;
/// The address of the words that `print_` appends to.
inline constexpr std::uint32_t log = 6;
inline constexpr std::uint32_t first_argument = 7;
}  // namespace grid_slot

/// The operands of the `fail` that stopped a thread.
struct Fault {
  static constexpr std::int64_t none = 0;
  static constexpr std::int64_t divergent_barrier = -1;
  static constexpr std::int64_t divergent_warp = -2;

  /// One of the above, or else the number of a subscript's site.
  std::int64_t site = none;
  std::int64_t index = 0;
  Triple thread{};
};

/// A warp is this many consecutive threads of a block, when x changes fastest.
inline constexpr int warp_size = 32;

/// The immediate of a `fence`: the threads for which it orders accesses.
namespace fence_scope {
inline constexpr std::uint64_t block = 0;
inline constexpr std::uint64_t grid = 1;
}  // namespace fence_scope

/// Whether all lanes of a warp that have not returned must come to the op together.
constexpr bool is_collective(Op op) {
  return op == Op::shuffle || op == Op::ballot || op == Op::warp_barrier || op == Op::warp_reduce ||
         op == Op::block_reduce || op == Op::block_scan;
}

inline bool uses_warps(const Function& function) {
  return std::ranges::any_of(function.code, [](const Instruction& each) {
    return each.op == Op::lane || each.op == Op::warp || is_collective(each.op);
  });
}

/// Whether threads of a block work together, so that the caller must choose the block.
inline bool cooperates(const Function& function) {
  return std::ranges::any_of(function.code, [](const Instruction& each) {
    return each.op == Op::shared || each.op == Op::barrier || each.op == Op::block_reduce ||
           each.op == Op::block_scan ||
           (each.op == Op::fence && each.immediate == fence_scope::block);
  });
}

/// The byte offset of each `shared` array, or of each `local` array, when they are laid out one
/// after another.
struct MemoryMap {
  MemoryMap(const Function& function, Op kind) : offsets(function.size(), 0) {
    constexpr std::int64_t alignment = 16;
    for (Id id = 0; id < function.size(); ++id) {
      if (function[id].op != kind) continue;
      offsets[id] = bytes;
      const auto length = static_cast<std::int64_t>(function[id].immediate);
      bytes += round_up(length * size_of(function[id].type), alignment);
    }
  }

  /// By instruction.
  std::vector<std::int64_t> offsets;
  std::int64_t bytes = 0;
};

}  // namespace onepass::detail::inline ir
