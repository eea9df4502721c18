// Orders the uses of device memory across streams. While all work is on the default stream, that
// takes no driver call, and on one other stream one for each submission. Streams that share no
// memory never wait for each other.
//
// It takes no lock, since only a memory's sole owner writes to it. Threads may race to read it; the
// loser then makes its stream wait for the winner's use, so that the last use stands for both.
#pragma once

#include <onepass/detail/recycler.hpp>
#include <vector>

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
      Submission submission(context_, canonical(stream), std::size(memories));
      for_each_memory([&](DeviceMemory& memory) { submission.add(memory); });
      submission.start();
      enqueue();
      is_queued = true;
      submission.finish();
    } catch (const std::exception&) {
      context_.wait_quietly();
      if (!is_queued) throw;
    }
  }

 private:
  class Submission {
   public:
    Submission(Context& context, Stream stream, std::size_t memories);

    void add(DeviceMemory& memory) { items_.push_back({&memory, memory.last_use.load()}); }
    /// Makes the stream wait for the uses that `add` has seen. They are all seen first, since one
    /// wait for the default stream serves only for those that came before it.
    void start();
    /// Makes the stream's work so far the last use of each memory.
    void finish();

   private:
    struct Item {
      DeviceMemory* memory;
      UsePtr seen;
    };

    void start_after(const Item& item);
    void start_after(Stream other);
    void record_end();
    /// For a memory that another thread has used meanwhile.
    void catch_up(Item& item);

    Context& context_;
    Stream stream_;
    /// Made before the work is enqueued, so that little can fail after it.
    UsePtr use_;
    std::vector<Item, Recycler<Item>> items_;
    /// The last use and stream waited for. Consecutive memories were mostly used together, and one
    /// wait serves them all.
    const Use* awaited_use_ = nullptr;
    std::optional<Stream> awaited_stream_;
  };

  Context& context_;
};

}  // namespace onepass::detail::inline runtime::cuda
