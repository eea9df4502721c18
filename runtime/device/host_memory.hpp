// Host memory for arrays. Fresh pages can cost more than the kernel that fills them, so large
// blocks come from huge pages and are kept for reuse, by default up to an eighth of the machine's
// memory.
#pragma once

#include <memory>

#include "runtime/device/device.hpp"

namespace onepass::detail::inline runtime {

inline constexpr std::size_t cache_line = 64;

/// Aligned to a cache line. Throws `MemoryError`.
std::shared_ptr<Memory> allocate_host(std::size_t bytes);

void limit_host_pool(std::size_t bytes);
void release_host_pool();

}  // namespace onepass::detail::inline runtime
