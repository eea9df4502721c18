#include "runtime/profile/recording.hpp"

#include <unistd.h>

#include <algorithm>

namespace onepass::detail::inline runtime {
namespace {

constexpr std::int64_t still_open = -1;
/// Bounds the tree, since zone names may carry a number that never repeats.
constexpr std::uint32_t most_branches = 100'000;
constexpr std::string_view further_names = "(further names)";

std::int32_t this_thread() {
  thread_local const std::int32_t id = gettid();
  return id;
}

}  // namespace

std::uint32_t Recording::branch_for(const Entry& entry, std::uint32_t parent) {
  const auto key = std::tie(parent, entry.activity, entry.name);
  if (const auto found = index_.find(key); found != index_.end()) return found->second;
  const auto branch = static_cast<std::uint32_t>(recorded_.branches.size());
  if (branch > most_branches && entry.name != further_names)
    return branch_for({entry.activity, std::string(further_names), 0}, parent);
  open_.resize(branch + 1);
  recorded_.branches.push_back({entry.activity, entry.name, parent});
  index_.emplace(key, branch);
  return branch;
}

std::size_t Recording::add_event(const Recorded::Event& event) {
  if (recorded_.events.size() == Recorded::max_events) {
    ++recorded_.events_dropped;
    return SIZE_MAX;
  }
  recorded_.events.push_back(event);
  return recorded_.events.size() - 1;
}

Recording::Visit Recording::enter(const Entry& entry, const Visit* above) noexcept try {
  const std::lock_guard lock(mutex_);
  if (is_discarded_) return {};
  const std::uint32_t parent = above != nullptr ? above->branch : 0;
  Visit visit{.branch = branch_for(entry, parent), .thread = this_thread()};
  const std::int64_t now = time_now() - origin_;
  visit.event = add_event({visit.branch, visit.thread, now, still_open, entry.bytes});
  visit.counts_for_parent = above != nullptr && above->thread == visit.thread;

  Recorded::Branch& branch = recorded_.branches[visit.branch];
  ++branch.calls;
  branch.bytes += entry.bytes;
  branch.total -= now;
  ++open_[visit.branch].visits;
  if (visit.counts_for_parent) {
    recorded_.branches[parent].in_children -= now;
    ++open_[parent].children;
  }
  return visit;
} catch (const std::bad_alloc&) {
  return {};
}

void Recording::leave(const Visit& visit) noexcept {
  const std::int64_t now = time_now() - origin_;
  const std::lock_guard lock(mutex_);
  if (is_discarded_ || visit.branch == 0) return;
  Recorded::Branch& branch = recorded_.branches[visit.branch];
  branch.total += now;
  --open_[visit.branch].visits;
  if (visit.counts_for_parent) {
    recorded_.branches[branch.parent].in_children += now;
    --open_[branch.parent].children;
  }
  if (visit.event != SIZE_MAX) recorded_.events[visit.event].end = now;
}

void Recording::add_device_time(const Visit& visit, const DeviceTiming::Interval& interval,
                                std::int64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (is_discarded_ || visit.branch == 0) return;
  recorded_.branches[visit.branch].on_device += interval.duration;
  std::vector<std::string>& queues = recorded_.queues;
  const auto queue =
      static_cast<std::int32_t>(std::ranges::find(queues, interval.queue) - queues.begin());
  if (queue == std::ssize(queues)) queues.push_back(interval.queue);
  const std::int64_t start = std::max<std::int64_t>(0, interval.start - origin_);
  add_event({visit.branch, ~queue, start, start + interval.duration, bytes});
}

Recorded Recording::so_far() const {
  const std::lock_guard lock(mutex_);
  const std::int64_t now = time_now() - origin_;
  Recorded copy = recorded_;
  copy.duration = now;
  for (std::size_t i = 0; i < copy.branches.size(); ++i) {
    copy.branches[i].total += open_[i].visits * now;
    copy.branches[i].in_children += open_[i].children * now;
  }
  for (Recorded::Event& event : copy.events) {
    if (event.end == still_open) event.end = now;
  }
  return copy;
}

void Recording::discard() noexcept {
  const std::lock_guard lock(mutex_);
  is_discarded_ = true;
  recorded_ = {};
  open_ = std::vector<Open>();
  index_.clear();
}

}  // namespace onepass::detail::inline runtime
