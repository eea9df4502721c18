#include "runtime/cuda/ordering.hpp"

namespace onepass::detail::inline runtime::cuda {

Ordering::Submission::Submission(Context& context, Stream stream, std::size_t memories)
    : context_(context), stream_(stream), use_(context, StreamScope::id_of(stream)) {
  items_.reserve(memories);
}

void Ordering::Submission::start() {
  for (const Item& item : items_) start_after(item);
}

void Ordering::Submission::start_after(const Item& item) {
  const Event* const end = item.seen.end();
  if (end == nullptr) {
    start_after(item.memory->home.value_or(nullptr));
  } else if (item.seen.stream() != use_.stream() && item.seen.get() != awaited_use_) {
    end->precede(stream_);
    awaited_use_ = item.seen.get();
  }
}

void Ordering::Submission::start_after(Stream other) {
  if (other == stream_ || other == awaited_stream_) return;
  // A wait holds on to the point that was recorded, so the event is free for another.
  use_->event().record(other);
  use_->event().precede(stream_);
  awaited_stream_ = other;
}

void Ordering::Submission::record_end() {
  if (use_->has_event()) use_->event().record(stream_);
}

void Ordering::Submission::finish() {
  record_end();
  Stream waiting = stream_;
  for (const Item& item : items_) {
    const std::optional<Stream> home = item.memory->home;
    if (!home || *home == stream_ || *home == waiting) continue;
    use_->event().precede(waiting = *home);
  }
  for (Item& item : items_) {
    while (!item.memory->home && !item.memory->last_use.replace(item.seen, use_)) catch_up(item);
  }
}

void Ordering::Submission::catch_up(Item& item) {
  // Other memories may have the old use already, so its event must stay as it is.
  use_ = UsePtr(context_, use_.stream());
  awaited_use_ = nullptr;
  awaited_stream_.reset();
  item.seen = item.memory->last_use.load();
  start_after(item);
  record_end();
}

}  // namespace onepass::detail::inline runtime::cuda
