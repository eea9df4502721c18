#include "data/table/text_index.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace onepass::detail::inline data {

std::uint32_t text_hash(std::string_view text) {
  // A robin_set doubles without end once some 8,000 keys have the same hash. An address, which the
  // loader randomises, is the seed so that no file can be made to hold such texts.
  static const char seed = 0;
  return XXH3_64bits_withSeed(text.data(), text.size(), reinterpret_cast<std::uintptr_t>(&seed));
}

}  // namespace onepass::detail::inline data
