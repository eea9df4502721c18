// When device memory was last used. Threads that read the same memory update that without a lock.
#pragma once

#include <atomic>
#include <optional>
#include <utility>

#include "runtime/cuda/event.hpp"

namespace onepass::detail::inline runtime::cuda {

/// Work with equal ids runs in order. Handles do not say that: a new stream may get that of a
/// destroyed one whose work is still running.
enum class StreamId : std::uint64_t { default_stream = 0 };

/// The end of some work on a stream. It is reused but never freed, so that `LastUse` may try to
/// share one that another thread has just dropped.
class Use {
 public:
  StreamId stream = StreamId::default_stream;

  /// It is made when first wanted. Work on the default stream mostly needs none: that stream cannot
  /// be destroyed, so an event can be recorded on it later.
  Event& event() { return event_ ? *event_ : event_.emplace(context_); }
  [[nodiscard]] bool has_event() const { return event_.has_value(); }

 private:
  friend class UsePtr;
  friend class LastUse;

  explicit Use(Context& context) : context_(context) {}

  Context& context_;
  std::optional<Event> event_;
  std::atomic<std::int64_t> owners_ = 0;
};

/// Shares a `Use`, as a `shared_ptr` would.
class UsePtr {
 public:
  UsePtr() = default;
  /// A new one, whose event is yet to be recorded.
  UsePtr(Context& context, StreamId stream);
  UsePtr(UsePtr&& other) noexcept : use_(std::exchange(other.use_, nullptr)) {}
  UsePtr& operator=(UsePtr&& other) noexcept {
    std::swap(use_, other.use_);
    return *this;
  }
  ~UsePtr() {
    if (use_ != nullptr && --use_->owners_ == 0) recycle();
  }

  [[nodiscard]] Use* get() const { return use_; }
  Use* operator->() const { return use_; }

  /// Memory without a use counts as last used on the default stream.
  [[nodiscard]] StreamId stream() const {
    return use_ != nullptr ? use_->stream : StreamId::default_stream;
  }
  /// Null on the default stream.
  [[nodiscard]] const Event* end() const {
    return stream() != StreamId::default_stream ? &use_->event() : nullptr;
  }

 private:
  friend class LastUse;

  /// Takes over a share that is already counted.
  explicit UsePtr(Use* use) : use_(use) {}
  void recycle() noexcept;

  Use* use_ = nullptr;
};

/// An atomic `UsePtr`. The standard's atomic `shared_ptr` has a lock inside.
class LastUse {
 public:
  LastUse() = default;
  LastUse(const LastUse&) = delete;
  LastUse& operator=(const LastUse&) = delete;
  ~LastUse() { exchange({}); }

  [[nodiscard]] UsePtr load() const;
  /// False if it holds neither `seen` nor `next`, and then nothing changes.
  [[nodiscard]] bool replace(const UsePtr& seen, const UsePtr& next);
  UsePtr exchange(UsePtr next) { return UsePtr(use_.exchange(std::exchange(next.use_, nullptr))); }

 private:
  std::atomic<Use*> use_ = nullptr;
};

}  // namespace onepass::detail::inline runtime::cuda
