#include "runtime/cuda/ordering.hpp"

namespace onepass::detail::inline runtime::cuda {

Ordering::Submission::Submission(Context& context, Stream stream)
    : context_(context), stream_(stream) {
  if (stream != nullptr) end_ = std::make_shared<Event>(context);
}

void Ordering::Submission::start_after(const Memory& memory) {
  if (memory.bytes == 0) return;
  const auto& used = static_cast<const DeviceMemory&>(memory);
  if (used.last_use == nullptr) {
    start_after(used.home.value_or(nullptr));
  } else if (used.last_use.get() != awaited_event_) {
    // Even the same handle may be another stream: it can be reused, or name each thread's own.
    used.last_use->precede(stream_);
    awaited_event_ = used.last_use.get();
  }
}

void Ordering::Submission::start_after(Stream other) {
  if (other == stream_ || other == awaited_stream_) return;
  if (end_ == nullptr) end_ = std::make_shared<Event>(context_);
  // A wait holds on to the point that was recorded, so the event is free for another.
  end_->record(other);
  end_->precede(stream_);
  awaited_stream_ = other;
}

void Ordering::Submission::record_end() {
  if (end_ != nullptr) end_->record(stream_);
}

void Ordering::Submission::note_use(Memory& memory) {
  if (memory.bytes == 0) return;
  auto& used = static_cast<DeviceMemory&>(memory);
  if (!used.home) {
    used.last_use = stream_ != nullptr ? end_ : nullptr;
  } else if (*used.home != stream_) {
    end_->precede(*used.home);
  }
}

}  // namespace onepass::detail::inline runtime::cuda
