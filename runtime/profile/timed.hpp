// How the library marks its own work for profiles. With none alive, a mark costs one load.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace onepass::detail::inline runtime {

enum class Activity : std::uint8_t {
  parsing,
  planning,
  compiling,
  copying,
  running,
  waiting,
  writing,
  other,
  /// A `Zone`, or the body of a delayed task.
  user,
};

class Recording;
/// One visit to a zone, in all the recordings that were alive when it began.
struct Frame;

extern std::atomic<int> profiles_alive;
inline bool is_profiling() { return profiles_alive.load(std::memory_order_relaxed) > 0; }

/// Opens a zone called "`name`: `subject`", which is the thread's current frame until it is closed.
std::shared_ptr<Frame> open_frame(Activity activity, std::string_view name,
                                  std::string_view subject, std::int64_t bytes);
void close_frame(Frame& frame) noexcept;
/// Null outside all zones.
std::shared_ptr<Frame> current_frame();

class Timed {
 public:
  Timed(Activity activity, std::string_view name, std::string_view subject = {},
        std::int64_t bytes = 0) {
    if (is_profiling()) [[unlikely]]
      frame_ = open_frame(activity, name, subject, bytes);
  }
  /// Continues a frame of another thread, which has handed work to this one.
  explicit Timed(const std::shared_ptr<Frame>& origin);
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() {
    if (frame_ != nullptr) [[unlikely]]
      close_frame(*frame_);
  }

 private:
  std::shared_ptr<Frame> frame_;
};

/// Nanoseconds on the steady clock.
std::int64_t time_now();

/// When a device did some work, which the host only learns later.
class DeviceTiming {
 public:
  struct Interval {
    /// As by `time_now`.
    std::int64_t start;
    std::int64_t duration;
    /// What a trace calls the queue that it was in.
    std::string queue;
  };

  virtual ~DeviceTiming() = default;

  [[nodiscard]] virtual bool is_known() = 0;
  virtual Interval wait() = 0;
};

/// Adds the timing to the thread's current frame.
void add_device_timing(std::unique_ptr<DeviceTiming> timing) noexcept;
void await_device_timings() noexcept;

void start_recording(const std::shared_ptr<Recording>& recording);
void stop_recording(const std::shared_ptr<Recording>& recording);

}  // namespace onepass::detail::inline runtime
