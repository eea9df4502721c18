// Orders the uses of device memory across streams. While all work is on the default stream, that
// takes no driver call, and on one other stream one for each submission. Streams that share no
// memory never wait for each other.
#pragma once

#include <mutex>

#include "runtime/cuda/capture.hpp"

namespace onepass::detail::inline runtime::cuda {

class Ordering {
 public:
  explicit Ordering(Context& context) : context_(context) {}

  /// `enqueue` puts work on `stream` that uses these memories, and does not wait for it. Each item
  /// points to a `DeviceMemory`, or to an empty `Memory`. Needs a `StreamScope`.
  template <class Memories, class Enqueue>
  void submit(const Memories& memories, Stream stream, Enqueue enqueue) {
    const auto for_each_memory = [&](const auto& visit) {
      for (const auto& memory : memories) {
        if (memory->bytes > 0) visit(on_device(*memory));
      }
    };
    for_each_memory(refuse_if_captured);
    const std::lock_guard lock(mutex_);
    if (Capture* capture = StreamScope::capture()) {
      for_each_memory([&](DeviceMemory& memory) { capture->admit(memory, stream); });
      return enqueue();
    }
    // Consecutive spans mostly have one stream, and one question to the driver serves them all.
    Stream asked = canonical(stream);
    for_each_memory([&](const DeviceMemory& memory) {
      if (!memory.home || *memory.home == canonical(stream) || *memory.home == asked) return;
      asked = *memory.home;
      refuse_if_stream_is_captured(context_, asked);
    });
    bool is_queued = false;
    try {
      Submission submission(context_, canonical(stream));
      for_each_memory([&](const DeviceMemory& memory) { submission.start_after(memory); });
      enqueue();
      is_queued = true;
      submission.record_end();
      for_each_memory([&](DeviceMemory& memory) { submission.note_use(memory); });
    } catch (const std::exception&) {
      context_.wait_quietly();
      if (!is_queued) throw;
    }
  }

  [[nodiscard]] std::shared_ptr<const Use> last_use(const DeviceMemory& memory) {
    const std::lock_guard lock(mutex_);
    return memory.last_use;
  }

 private:
  class Submission {
   public:
    Submission(Context& context, Stream stream);

    void start_after(const DeviceMemory& memory);
    void record_end();
    void note_use(DeviceMemory& memory);

   private:
    void start_after(Stream other);

    Context& context_;
    Stream stream_;
    StreamId id_;
    /// Made before the work is enqueued, so that little can fail after it.
    std::shared_ptr<Use> use_;
    /// The last use and stream waited for, and the last stream that was made to wait. Consecutive
    /// memories were mostly used together, and one wait serves them all.
    const Use* awaited_use_ = nullptr;
    std::optional<Stream> awaited_stream_;
    std::optional<Stream> waiting_stream_;
  };

  Context& context_;
  /// Guards every `last_use`, from a submission's first look at it to its update.
  std::mutex mutex_;
};

}  // namespace onepass::detail::inline runtime::cuda
