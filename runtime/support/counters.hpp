#pragma once

#include <atomic>
#include <cstdint>

namespace onepass::detail::inline runtime {

/// What `stats()` reports.
struct Counters {
  std::atomic<std::int64_t> launches;
  std::atomic<std::int64_t> compilations;
  std::atomic<std::int64_t> bytes_to_device;
  std::atomic<std::int64_t> bytes_to_host;
  std::atomic<std::int64_t> cache_hits;
};

extern Counters counters;

}  // namespace onepass::detail::inline runtime
