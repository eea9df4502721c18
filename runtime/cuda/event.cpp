#include "runtime/cuda/event.hpp"

namespace onepass::detail::inline runtime::cuda {

Event::Event(Context& context, Timing timing)
    : context_(context),
      spares_(timing == Timing::on ? context.spare_timing_events : context.spare_events),
      handle_(spares_.take().value_or(nullptr)) {
  const unsigned flags = timing == Timing::on ? 0 : event_disable_timing;
  if (handle_ == nullptr) context.call(context.driver.cuEventCreate, &handle_, flags);
}

void Event::record(Stream stream) {
  context_.call(needs_on(stream), context_.driver.cuEventRecord, handle_, stream);
}

void Event::precede(Stream stream) const {
  context_.call(Needs::context, context_.driver.cuStreamWaitEvent, stream, handle_, 0U);
}

bool Event::is_reached() const {
  const auto& query = context_.driver.cuEventQuery;
  const int result = context_.status_of(Needs::relaxed_mode, query, handle_);
  if (result == status::not_ready) return false;
  context_.check(result, query.name);
  return true;
}

void Event::wait() const { context_.call(context_.driver.cuEventSynchronize, handle_); }

std::int64_t Event::time_since(const Event& earlier) const {
  float milliseconds = 0;
  context_.call(context_.driver.cuEventElapsedTime, &milliseconds, earlier.handle_, handle_);
  return static_cast<std::int64_t>(1e6 * milliseconds);
}

}  // namespace onepass::detail::inline runtime::cuda
