// A kernel's time on the card, for profiles.
#pragma once

#include <mutex>

#include "runtime/cuda/event.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline runtime::cuda {

/// Relates a card's clock to the host's. Needs the context to be current.
class CardClock {
 public:
  /// An event, and the host's time when the card reached it.
  struct Origin {
    explicit Origin(Context& context) : event(context, Event::Timing::on) {}

    Event event;
    std::int64_t host_time = 0;
  };

  explicit CardClock(Context& context) : context(context) {}

  std::shared_ptr<const Origin> recent_origin();

  Context& context;

 private:
  std::mutex mutex_;
  /// Nothing else is put on it, so it reaches an event at once.
  Stream idle_stream_ = nullptr;
  std::shared_ptr<const Origin> origin_;
};

/// Times what the stream is given between its construction and `stop`. Both need the context to be
/// current.
class Stopwatch final : public DeviceTiming {
 public:
  Stopwatch(CardClock& clock, Stream stream);

  /// False if recording the end failed. It does not throw, since the launch has already been made.
  [[nodiscard]] bool stop() noexcept;

  bool is_known() override;
  Interval wait() override;

 private:
  Context& context_;
  Stream stream_;
  std::shared_ptr<const CardClock::Origin> origin_;
  Event start_;
  Event end_;
};

}  // namespace onepass::detail::inline runtime::cuda
