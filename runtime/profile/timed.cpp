#include "runtime/profile/timed.hpp"

#include <algorithm>
#include <chrono>
#include <list>
#include <utility>

#include "runtime/profile/recording.hpp"
#include "runtime/support/fork.hpp"
#include "runtime/support/per_thread.hpp"

namespace onepass::detail::inline runtime {

constinit std::atomic<int> profiles_alive = 0;

struct Frame {
  struct Mark {
    std::shared_ptr<Recording> recording;
    Recording::Visit visit;
  };

  std::vector<Mark> marks;
  std::int64_t bytes = 0;
  /// The marks are copies from another thread's frame, and only place this frame's children in the
  /// tree.
  bool is_borrowed = false;
  std::atomic<bool> is_closed = false;
};

namespace {

using Frames = std::vector<std::shared_ptr<Frame>>;

struct PendingTiming {
  std::shared_ptr<Frame> frame;
  std::unique_ptr<DeviceTiming> timing;
};

using Timings = std::list<PendingTiming>;

struct Profiler {
  Mutex mutex;
  std::vector<std::shared_ptr<Recording>> recordings;
  Mutex timings_mutex;
  Timings timings;
};

Profiler& profiler() {
  static Profiler instance;
  return instance;
}

/// The thread's open frames, innermost last. A coroutine may close its zone out of order or on
/// another thread, so frames leave the list only here.
Frames& open_frames() {
  Frames& frames = per_thread<Frames>();
  while (!frames.empty() && frames.back()->is_closed) frames.pop_back();
  return frames;
}

/// Moves finished timings into their recordings. A failed device reports its error elsewhere, so
/// its timings are just left out.
void collect_timings(Timings& timings, bool wait) noexcept {
  for (; !timings.empty(); timings.pop_front()) {
    const auto& [frame, timing] = timings.front();
    try {
      if (!wait && !timing->is_known()) return;
      const DeviceTiming::Interval interval = timing->wait();
      for (const auto& [recording, visit] : frame->marks)
        recording->add_device_time(visit, interval, frame->bytes);
    } catch (const std::exception&) {
      continue;
    }
  }
}

}  // namespace

std::int64_t time_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::shared_ptr<Frame> open_frame(Activity activity, std::string_view name,
                                  std::string_view subject, std::int64_t bytes) {
  Frames& frames = open_frames();
  const Frame* parent = frames.empty() ? nullptr : frames.back().get();
  Recording::Entry entry{.activity = activity, .name = std::string(name), .bytes = bytes};
  if (!subject.empty()) entry.name.append(": ").append(subject);
  const auto frame = std::make_shared<Frame>();
  frame->bytes = bytes;
  {
    const std::lock_guard lock(profiler().mutex);
    for (const auto& recording : profiler().recordings) frame->marks.push_back({recording, {}});
  }
  frames.push_back(frame);
  for (auto& [recording, visit] : frame->marks) {
    const Recording::Visit* above = nullptr;
    if (parent != nullptr) {
      const auto mark = std::ranges::find(parent->marks, recording, &Frame::Mark::recording);
      if (mark != parent->marks.end()) above = &mark->visit;
    }
    visit = recording->enter(entry, above);
  }
  return frame;
}

void close_frame(Frame& frame) noexcept {
  if (!frame.is_borrowed) {
    for (const auto& [recording, visit] : frame.marks) recording->leave(visit);
  }
  frame.is_closed = true;
}

std::shared_ptr<Frame> current_frame() {
  if (!is_profiling()) return nullptr;
  const Frames& frames = open_frames();
  return frames.empty() ? nullptr : frames.back();
}

Timed::Timed(const std::shared_ptr<Frame>& origin) {
  if (origin == nullptr) return;
  const auto frame = std::make_shared<Frame>();
  frame->marks = origin->marks;
  frame->is_borrowed = true;
  open_frames().push_back(frame);
  frame_ = frame;
}

void add_device_timing(std::unique_ptr<DeviceTiming> timing) noexcept {
  // Polling after each launch would slow it, and never polling would hoard the device's events.
  constexpr std::size_t poll_interval = 256;
  try {
    std::shared_ptr<Frame> frame = current_frame();
    if (frame == nullptr) return;
    const std::lock_guard lock(profiler().timings_mutex);
    Timings& timings = profiler().timings;
    timings.push_back({std::move(frame), std::move(timing)});
    if (timings.size() % poll_interval == 0) collect_timings(timings, false);
  } catch (const std::bad_alloc&) {
    return;  // The kernel is on its way, so its launch must not fail now.
  }
}

void await_device_timings() noexcept {
  Timings timings;
  {
    const std::lock_guard lock(profiler().timings_mutex);
    timings.swap(profiler().timings);
  }
  collect_timings(timings, true);
}

void start_recording(const std::shared_ptr<Recording>& recording) {
  const std::lock_guard lock(profiler().mutex);
  profiler().recordings.push_back(recording);
  ++profiles_alive;
}

void stop_recording(const std::shared_ptr<Recording>& recording) {
  const std::lock_guard timings_lock(profiler().timings_mutex);
  const std::lock_guard lock(profiler().mutex);
  std::erase(profiler().recordings, recording);
  recording->discard();
  if (--profiles_alive == 0) profiler().timings.clear();
}

}  // namespace onepass::detail::inline runtime
