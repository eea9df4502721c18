#include "runtime/cuda/ordering.hpp"

#include "runtime/support/recycling.hpp"

namespace onepass::detail::inline runtime::cuda {

Ordering::Submission::Submission(Context& context, Stream stream)
    : context_(context), stream_(stream), id_(StreamScope::id_of(stream)) {
  if (stream != nullptr) use_ = make_recycled<Use>(context, id_);
}

void Ordering::Submission::start_after(const DeviceMemory& memory) {
  const Use* last = memory.last_use.get();
  if (last == nullptr) {
    start_after(memory.home.value_or(nullptr));
  } else if (last->stream != id_ && last != awaited_use_) {
    last->end.precede(stream_);
    awaited_use_ = last;
  }
}

void Ordering::Submission::start_after(Stream other) {
  if (other == stream_ || other == awaited_stream_) return;
  if (use_ == nullptr) use_ = make_recycled<Use>(context_, id_);
  // A wait holds on to the point that was recorded, so the event is free for another.
  use_->end.record(other);
  use_->end.precede(stream_);
  awaited_stream_ = other;
}

void Ordering::Submission::record_end() {
  if (use_ != nullptr) use_->end.record(stream_);
}

void Ordering::Submission::note_use(DeviceMemory& memory) {
  if (!memory.home) {
    memory.last_use = stream_ != nullptr ? use_ : nullptr;
  } else if (*memory.home != stream_ && memory.home != waiting_stream_) {
    use_->end.precede(*memory.home);
    waiting_stream_ = memory.home;
  }
}

}  // namespace onepass::detail::inline runtime::cuda
