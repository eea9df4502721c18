// Copies between the host and a device. Large ones go through two pinned buffers, so that the host
// fills or empties one while the bus moves the other.
#pragma once

#include <array>
#include <memory>

#include "runtime/cuda/event.hpp"

namespace onepass::detail::inline runtime::cuda {

/// Needs the context to be current. Threads that copy at the same time each get their own buffers.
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

  /// Null if no more host memory can be pinned.
  std::unique_ptr<Buffers, GiveBack> borrow();
  static std::byte* wait_for(Half& half);
  static void mark_busy(Half& half, Stream stream);

  Context& context_;
  Spares<Buffers*> spares_;
};

}  // namespace onepass::detail::inline runtime::cuda
