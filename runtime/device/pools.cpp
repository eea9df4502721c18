// The public controls over the memory that the host and the devices keep for reuse.
#include <onepass/settings.hpp>

#include "runtime/device/host_memory.hpp"

namespace onepass {

void set_pool_limit(std::size_t bytes) {
  detail::limit_host_pool(bytes);
  for (const detail::Backend* backend : detail::backends) {
    if (backend->limit_pools != nullptr) backend->limit_pools(bytes);
  }
}

void release_pool() {
  detail::release_host_pool();
  for (const detail::Backend* backend : detail::backends) {
    if (backend->release_pools != nullptr) backend->release_pools();
  }
}

}  // namespace onepass
