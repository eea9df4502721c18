// Finds races where fences or warp barriers order threads. Unlike `AccessLog`, it must keep every
// access that no later one is known to follow.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ir/kernel/access_log.hpp"

namespace onepass::detail::inline ir {

class HappensBefore;

/// When something happened, and in which thread.
struct Moment {
  std::int64_t block = 0;
  /// The thread's number in its block.
  std::int64_t thread = 0;
  std::int64_t time = 0;
};

class OrderedLog {
 public:
  /// As `AccessLog::note`, for the current thread of `order`. An atomic that `observes` the old
  /// value comes after the earlier atomics on its element.
  std::optional<AccessLog::Conflict> note(std::int64_t element, AccessLog::Kind kind,
                                          std::int64_t thread, const HappensBefore& order,
                                          unsigned harmless, bool observes);

 private:
  struct Entry {
    Moment moment;
    /// The thread's number in the grid.
    std::int64_t thread;
  };

  /// By kind, and then by element.
  std::array<std::unordered_map<std::int64_t, std::vector<Entry>>, 4> entries_;
};

}  // namespace onepass::detail::inline ir
