// What one profile has seen: a tree of totals, and a timeline. Any thread may add to it.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "runtime/profile/timed.hpp"
#include "runtime/support/fork.hpp"

namespace onepass::detail::inline runtime {

/// Times are nanoseconds since the profile began.
struct Recorded {
  /// A node of the call tree: all visits to a zone under the same parent. The first branch is the
  /// root, and is no zone.
  struct Branch {
    Activity activity = Activity::other;
    std::string name{};
    std::uint32_t parent = 0;
    std::int64_t calls = 0;
    std::int64_t total = 0;
    /// The part of `total` that its children took on its own thread.
    std::int64_t in_children = 0;
    std::int64_t on_device = 0;
    std::int64_t bytes = 0;
  };

  struct Event {
    std::uint32_t branch;
    /// A thread's id, or if negative, the complement of a position in `queues`.
    std::int32_t track;
    std::int64_t start;
    std::int64_t end;
    std::int64_t bytes;
  };

  /// Events beyond this many are only counted in the tree.
  static constexpr std::size_t max_events = 1'000'000;

  /// Parents come before their children.
  std::vector<Branch> branches;
  std::vector<Event> events;
  std::int64_t events_dropped = 0;
  std::vector<std::string> queues;
  std::int64_t duration = 0;
};

class Recording {
 public:
  struct Entry {
    Activity activity;
    std::string name;
    std::int64_t bytes;
  };

  struct Visit {
    /// 0 if it was not recorded.
    std::uint32_t branch = 0;
    std::int32_t thread = 0;
    std::size_t event = SIZE_MAX;
    bool counts_for_parent = false;
  };

  /// Starts a visit. `above` is the enclosing visit, and may be null.
  Visit enter(const Entry& entry, const Visit* above) noexcept;
  void leave(const Visit& visit) noexcept;
  void add_device_time(const Visit& visit, const DeviceTiming::Interval& interval,
                       std::int64_t bytes);

  /// Zones that are still open end now.
  [[nodiscard]] Recorded so_far() const;
  /// Frees what it holds and records no more, since open zones may keep it alive for long.
  void discard() noexcept;

 private:
  /// A zone subtracts the current time from its totals on entry, and adds it on leaving. These
  /// count the visits that have yet to leave.
  struct Open {
    std::int64_t visits = 0;
    std::int64_t children = 0;
  };

  std::uint32_t branch_for(const Entry& entry, std::uint32_t parent);
  std::size_t add_event(const Recorded::Event& event);

  const std::int64_t origin_ = time_now();
  mutable Mutex mutex_;
  bool is_discarded_ = false;
  Recorded recorded_{.branches{{}}, .events{}, .queues{}};
  /// By branch.
  std::vector<Open> open_{{}};
  std::map<std::tuple<std::uint32_t, Activity, std::string>, std::uint32_t, std::less<>> index_;
};

}  // namespace onepass::detail::inline runtime
