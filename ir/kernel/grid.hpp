// Grid kernels: the shape of a launch, the arguments that every one has, and how it reports a
// fault.
#pragma once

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

  /// One of the above, or else the number of a subscript's site.
  std::int64_t site = none;
  std::int64_t index = 0;
  Triple thread{};
};

/// Whether threads of a block work together, so that the caller must choose the block.
inline bool cooperates(const Function& function) {
  return function.contains(Op::shared) || function.contains(Op::barrier);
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
