// The sizes of the host's caches.
#pragma once

#include <cstdint>

namespace onepass::detail::inline runtime {

/// The cache that a core has to itself, and the part of the shared one that it can count on.
std::int64_t own_cache_bytes();
std::int64_t shared_cache_bytes();

}  // namespace onepass::detail::inline runtime
