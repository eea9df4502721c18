#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace onepass::detail::inline runtime {

/// One bit for each of 64 bytes, set if the byte is not 0.
inline std::uint64_t pack_bits(const std::uint8_t* bytes) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t low_bits = 0x7F7F'7F7F'7F7F'7F7F;
  constexpr std::uint64_t gathers_top_bits = 0x0002'0408'1020'4081;
  std::uint64_t word = 0;
  for (int first = 0; first < 64; first += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, bytes + first, 8);
    const std::uint64_t tops = (((eight & low_bits) + low_bits) | eight) & ~low_bits;
    word |= (tops * gathers_top_bits) >> 56 << first;
  }
  return word;
}

}  // namespace onepass::detail::inline runtime
