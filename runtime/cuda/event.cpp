#include "runtime/cuda/event.hpp"

namespace onepass::detail::cuda {

Event::Event(Context& context)
    : context_(context), handle_(context.spare_events.take().value_or(nullptr)) {
  if (handle_ == nullptr)
    context.call(context.driver.cuEventCreate, &handle_, event_disable_timing);
}

void Event::record(Stream stream) { context_.call(context_.driver.cuEventRecord, handle_, stream); }

void Event::precede(Stream stream) const {
  context_.call(context_.driver.cuStreamWaitEvent, stream, handle_, 0U);
}

bool Event::is_reached() const {
  const auto& query = context_.driver.cuEventQuery;
  const int result = query(handle_);
  if (result == status::not_ready) return false;
  context_.check(result, query.name);
  return true;
}

void Event::wait() const { context_.call(context_.driver.cuEventSynchronize, handle_); }

}  // namespace onepass::detail::cuda
