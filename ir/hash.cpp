#include "ir/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace onepass::detail {

void Hash::add_bytes(const void* data, std::size_t size) {
  const XXH128_hash_t part = XXH3_128bits(data, size);
  const std::uint64_t both[] = {low, high, part.low64, part.high64};
  const XXH128_hash_t sum = XXH3_128bits(both, sizeof both);
  low = sum.low64;
  high = sum.high64;
}

}  // namespace onepass::detail
