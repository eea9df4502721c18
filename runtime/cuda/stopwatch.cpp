#include "runtime/cuda/stopwatch.hpp"

#include "runtime/support/exit.hpp"

namespace onepass::detail::inline runtime::cuda {

std::shared_ptr<const CardClock::Origin> CardClock::recent_origin() {
  // The driver gives times as floats, which this far from the origin still resolve 0.1 µs.
  constexpr std::int64_t longest_use = 1'000'000'000;
  const std::lock_guard lock(mutex_);
  if (origin_ != nullptr && time_now() - origin_->host_time < longest_use) return origin_;
  if (idle_stream_ == nullptr) {
    idle_stream_ = context.create_stream();
    // `ONEPASS_PROFILE` writes its profile after the driver has shut down, so collect the timings
    // in a handler that runs before the driver's.
    at_exit([] {
      if (!Driver::is_forked()) await_device_timings();
    });
  }
  const auto origin = std::make_shared<Origin>(context);
  origin->event.record(idle_stream_);
  origin->event.wait();
  origin->host_time = time_now();
  return origin_ = origin;
}

Stopwatch::Stopwatch(CardClock& clock, Stream stream)
    : context_(clock.context),
      stream_(stream),
      origin_(clock.recent_origin()),
      start_(context_, Event::Timing::on),
      end_(context_, Event::Timing::on) {
  start_.record(stream);
}

bool Stopwatch::stop() noexcept try {
  end_.record(stream_);
  return true;
} catch (const std::exception&) {
  return false;
}

bool Stopwatch::is_known() {
  const Context::Scope scope(context_);
  return end_.is_reached();
}

DeviceTiming::Interval Stopwatch::wait() {
  const Context::Scope scope(context_);
  end_.wait();
  return {origin_->host_time + start_.time_since(origin_->event), end_.time_since(start_),
          stream_ == nullptr ? fmt::format("cuda:{}", context_.number)
                             : fmt::format("cuda:{} stream {}", context_.number, stream_)};
}

}  // namespace onepass::detail::inline runtime::cuda
