// Orders the uses of device memory across streams. While all work is on the default stream, that
// takes no driver call. Streams that share no memory never wait for each other.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "runtime/cuda/event.hpp"

namespace onepass::detail::inline runtime::cuda {

struct DeviceMemory : Memory {
  using Memory::Memory;

  [[nodiscard]] Address address() const { return reinterpret_cast<Address>(data); }

  /// Set for the application's own memory, which is always ready in the order of that stream.
  std::optional<Stream> home;
  /// For the library's memory, the end of its last use. Null if that was on the default stream,
  /// which cannot be destroyed, so that an event can be recorded when one is needed.
  std::shared_ptr<const Event> last_use;
};

/// The default stream has two spellings.
inline Stream canonical(Stream stream) {
  return reinterpret_cast<std::uintptr_t>(stream) == legacy_stream ? nullptr : stream;
}

/// Needs the context to be current.
class Ordering {
 public:
  explicit Ordering(Context& context) : context_(context) {}

  /// `enqueue` puts work on `stream` that uses these memories, and does not wait for it. Each item
  /// points to a `DeviceMemory`, or to an empty `Memory`.
  template <class Memories, class Enqueue>
  void submit(const Memories& memories, Stream stream, Enqueue enqueue) {
    const std::lock_guard lock(mutex_);
    bool is_queued = false;
    try {
      Submission submission(context_, canonical(stream));
      for (const auto& memory : memories) submission.start_after(*memory);
      enqueue();
      is_queued = true;
      submission.record_end();
      for (const auto& memory : memories) submission.note_use(*memory);
    } catch (const std::exception&) {
      context_.wait_quietly();
      if (!is_queued) throw;
    }
  }

  [[nodiscard]] std::shared_ptr<const Event> last_use(const DeviceMemory& memory) {
    const std::lock_guard lock(mutex_);
    return memory.last_use;
  }

 private:
  class Submission {
   public:
    Submission(Context& context, Stream stream);

    void start_after(const Memory& memory);
    void record_end();
    void note_use(Memory& memory);

   private:
    void start_after(Stream other);

    Context& context_;
    Stream stream_;
    /// Made before the work is enqueued, so that little can fail after it.
    std::shared_ptr<Event> end_;
    /// The last event and stream waited for. Consecutive memories were mostly used together, and
    /// one wait serves them all.
    const Event* awaited_event_ = nullptr;
    std::optional<Stream> awaited_stream_;
  };

  Context& context_;
  /// Guards every `last_use`, from a submission's first look at it to its update.
  std::mutex mutex_;
};

}  // namespace onepass::detail::inline runtime::cuda
