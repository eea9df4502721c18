// How the runtime calls a compiled body.
#pragma once

#include <cstdint>

#include "ir/kernel/grid.hpp"

namespace onepass::detail::inline codegen {

/// The most lanes of a subgroup, of a body that asks for its `lane`, and of one on wide data.
inline constexpr std::int64_t max_lanes = 32;
/// The most lanes of a body on 8 or 16 bits. Each lane count divides this.
inline constexpr std::int64_t max_narrow_lanes = 64;

/// The indices that one call covers, of which there is at least one. Generated code reads the
/// struct as 64-bit words.
struct Tile {
  static constexpr std::int64_t no_streaming = -1;

  std::int64_t x_begin = 0;
  std::int64_t x_end = 0;
  std::int64_t y_begin = 0;
  std::int64_t y_end = 1;
  std::int64_t width = 0;
  /// Unless this is `no_streaming`, `write_only` buffers bypass the caches. Each of them is then
  /// aligned for a vector wherever `y * width + x + phase` is a multiple of the lanes.
  std::int64_t phase = no_streaming;
  /// Scratch slots lie `slot_bytes` apart, and each begins with the element `scratch_origin`.
  char* scratch = nullptr;
  std::int64_t slot_bytes = 0;
  std::int64_t scratch_origin = 0;
  /// A `fail` instruction writes its operands here, and ends the call.
  Fault fault{};
};

using Entry = void (*)(const std::uint64_t* arguments, Tile* tile);

}  // namespace onepass::detail::inline codegen
