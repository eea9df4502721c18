// Copies between the host and a device. The driver may read the source of an upload at any time
// until the copy has run, so all uploads go through pinned memory of ours. Small ones go round a
// ring. Large copies go through two buffers, so that the host's threads fill or empty one while the
// bus moves the other.
#pragma once

#include <array>
#include <memory>
#include <optional>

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
  static constexpr std::size_t chunk_bytes = std::size_t{4} << 20;

  struct Half {
    explicit Half(Context& context) : copied(context) {}

    std::byte* data = nullptr;
    Event copied;
    bool is_busy = false;
  };

  struct Buffers {
    static constexpr std::size_t bytes = 2 * chunk_bytes;

    explicit Buffers(Context& context) : halves{Half(context), Half(context)} {}
    void place_at(std::byte* pinned) {
      halves[0].data = pinned;
      halves[1].data = pinned + chunk_bytes;
    }

    std::array<Half, 2> halves;
    /// Counts uploaded chunks, so that the halves also alternate from one upload to the next.
    std::size_t uploads = 0;
  };

  /// Its places count all bytes and uploads ever.
  struct Ring {
    static constexpr std::size_t bytes = chunk_bytes;

    /// An upload that may still read the ring from `start` on.
    struct Queued {
      Event& copied(Context& context) { return event ? *event : event.emplace(context); }

      std::uint64_t start = 0;
      std::optional<Event> event;
    };

    explicit Ring(Context& /*context*/) {}
    void place_at(std::byte* pinned) { data = pinned; }
    Queued& upload(std::uint64_t number) { return queued[number % queued.size()]; }

    std::byte* data = nullptr;
    std::uint64_t end = 0;
    std::array<Queued, 1024> queued;
    std::uint64_t oldest_upload = 0;
    std::uint64_t next_upload = 0;
  };

  template <class T>
  struct GiveBack {
    Spares<T*>* spares;
    void operator()(T* item) const { spares->put(item); }
  };

  // These give null or false if no more host memory can be pinned.
  template <class T>
  std::unique_ptr<T, GiveBack<T>> borrow(Spares<T*>& spares);
  bool upload_small(Address to, const void* from, std::size_t bytes, Stream stream);
  bool upload_large(Address to, const std::byte* from, std::size_t bytes, Stream stream);

  static std::byte* wait_for(Half& half);
  static void mark_busy(Half& half, Stream stream);

  Context& context_;
  Spares<Buffers*> buffers_;
  Spares<Ring*> rings_;
};

}  // namespace onepass::detail::inline runtime::cuda
