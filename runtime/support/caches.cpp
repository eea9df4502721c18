#include "runtime/support/caches.hpp"

#include <unistd.h>
#include <algorithm>

namespace onepass::detail::inline runtime {
namespace {

std::int64_t cache_bytes(int name, std::int64_t if_unknown) {
  const std::int64_t bytes = sysconf(name);
  return bytes > 0 ? bytes : if_unknown;
}

}  // namespace

std::int64_t own_cache_bytes() {
  static const std::int64_t bytes = cache_bytes(_SC_LEVEL2_CACHE_SIZE, 512 << 10);
  return bytes;
}

std::int64_t shared_cache_bytes() {
  // Some systems report the sum over all the chips of a package, which no one core can use.
  constexpr std::int64_t largest = 32 << 20;
  static const std::int64_t bytes = std::min(cache_bytes(_SC_LEVEL3_CACHE_SIZE, 8 << 20), largest);
  return bytes;
}

}  // namespace onepass::detail::inline runtime
