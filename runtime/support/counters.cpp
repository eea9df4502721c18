#include "runtime/support/counters.hpp"

#include <onepass/stats.hpp>

namespace onepass {

constinit detail::Counters detail::counters{};

Stats stats() {
  using detail::counters;
  return {counters.launches, counters.compilations, counters.bytes_to_device,
          counters.bytes_to_host, counters.cache_hits};
}

}  // namespace onepass
