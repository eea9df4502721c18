#include "data/formats/stored_number.hpp"

#include <bit>
#include <cstring>

namespace onepass::detail::inline data {
namespace {

std::uint8_t swapped(std::uint8_t bits) { return bits; }
std::uint16_t swapped(std::uint16_t bits) { return __builtin_bswap16(bits); }
std::uint32_t swapped(std::uint32_t bits) { return __builtin_bswap32(bits); }
std::uint64_t swapped(std::uint64_t bits) { return __builtin_bswap64(bits); }

/// A copy of one real number of each element. Complex elements take two such copies.
struct StridedCopy {
  const std::byte* from;
  std::int64_t from_stride;
  std::byte* to;
  std::int64_t to_stride;
  std::int64_t count;
  bool is_swapped;
};

template <class Bits, class F>
void convert(const StridedCopy copy, F f) {
  for (std::int64_t i = 0; i < copy.count; ++i) {
    Bits bits = 0;
    std::memcpy(&bits, copy.from + i * copy.from_stride, sizeof bits);
    const auto value = f(copy.is_swapped ? swapped(bits) : bits);
    std::memcpy(copy.to + i * copy.to_stride, &value, sizeof value);
  }
}

}  // namespace

void StoredNumber::decode(const std::byte* from, std::int64_t stride, std::int64_t count,
                          std::byte* to) const {
  const int part = size_of(part_of(type));
  const auto same = [](auto bits) { return bits; };
  for (int offset = 0; offset < size_of(type); offset += part) {
    const StridedCopy copy{from + offset, stride, to + offset, size_of(type), count, is_swapped};
    if (is_half) {
      convert<std::uint16_t>(copy,
                             [](std::uint16_t bits) { return +std::bit_cast<float16>(bits); });
    } else if (type == DType::bool_) {
      convert<std::uint8_t>(copy, [](std::uint8_t byte) { return byte != 0; });
    } else if (part == 1) {
      convert<std::uint8_t>(copy, same);
    } else if (part == 2) {
      convert<std::uint16_t>(copy, same);
    } else if (part == 4) {
      convert<std::uint32_t>(copy, same);
    } else {
      convert<std::uint64_t>(copy, same);
    }
  }
}

}  // namespace onepass::detail::inline data
