#include "ir/core/hash.hpp"

#include <bit>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace onepass::detail::inline ir {

void Hash::add_bytes(const void* data, std::size_t size) {
  const XXH128_hash_t part = XXH3_128bits(data, size);
  // The parts are well mixed already, so this only has to keep their order and lose no bits.
  constexpr std::uint64_t odd = 0x9E37'79B9'7F4A'7C15;
  low = std::rotl(low * odd, 29) + part.low64;
  high = std::rotl(high * odd, 29) + part.high64;
}

}  // namespace onepass::detail::inline ir
