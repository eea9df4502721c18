// Copies between the host and a device. The driver may read the source of an upload at any time
// until the copy has run, so all uploads go through pinned memory of ours. Small ones share a ring.
// Large copies go through two buffers, so that the host's threads fill or empty one while the bus
// moves the other.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <mutex>

#include "runtime/cuda/event.hpp"

namespace onepass::detail::inline runtime::cuda {

/// Needs a `Context::Scope`. Threads that copy at the same time each get their own buffers.
class Staging {
 public:
  explicit Staging(Context& context) : context_(context) {}

  /// `from` may be reused as soon as this returns.
  void upload(Address to, const void* from, std::size_t bytes, Stream stream);
  /// Returns when the bytes have arrived.
  void download(void* to, Address from, std::size_t bytes, Stream stream);

 private:
  struct Half {
    explicit Half(Context& context) : copied(context) {}

    std::byte* data = nullptr;
    Event copied;
    bool is_busy = false;
  };

  struct Buffers {
    explicit Buffers(Context& context) : halves{Half(context), Half(context)} {}

    std::array<Half, 2> halves;
    /// Counts uploaded chunks, so that the halves also alternate from one upload to the next.
    std::size_t uploads = 0;
  };

  struct GiveBack {
    Spares<Buffers*>* spares;
    void operator()(Buffers* buffers) const { spares->put(buffers); }
  };

  /// A small upload that may still read the ring from `start` on, which counts all bytes ever.
  struct Queued {
    Queued(Context& context, std::uint64_t start) : start(start), copied(context) {}

    std::uint64_t start;
    Event copied;
  };

  // These give null or false if no more host memory can be pinned.
  std::byte* pin(std::size_t bytes);
  std::unique_ptr<Buffers, GiveBack> borrow();
  bool upload_small(Address to, const void* from, std::size_t bytes, Stream stream);
  bool upload_large(Address to, const std::byte* from, std::size_t bytes, Stream stream);

  static std::byte* wait_for(Half& half);
  static void mark_busy(Half& half, Stream stream);

  Context& context_;
  Spares<Buffers*> spares_;
  /// Guards the ring.
  std::mutex mutex_;
  std::byte* ring_ = nullptr;
  std::uint64_t ring_end_ = 0;
  std::deque<Queued> queued_;
};

}  // namespace onepass::detail::inline runtime::cuda
