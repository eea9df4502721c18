#pragma once

#include <cstdint>
#include <onepass/detail/export.hpp>

namespace onepass {

/// Totals for the process, over all threads and targets.
struct Stats {
  std::int64_t launches = 0;
  std::int64_t compilations = 0;
  /// Array data copied between the host and a GPU.
  std::int64_t bytes_to_device = 0;
  std::int64_t bytes_to_host = 0;
  /// Kernels that came from the disk cache, and so were not compiled.
  std::int64_t cache_hits = 0;
};

[[nodiscard]] ONEPASS_API Stats stats();

}  // namespace onepass
