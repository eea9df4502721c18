// An array's bytes, wherever they are needed. They cross the bus when first wanted on the other
// side, and then stay there too.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "runtime/device/device.hpp"
#include "runtime/device/late_errors.hpp"
#include "runtime/support/recycling.hpp"

namespace onepass::detail::inline runtime {

/// A null space is the host.
std::shared_ptr<Memory> allocate(DeviceMemorySpace* space, std::size_t bytes, Stream stream);

/// Fills `to` from memory of the same size in any space. Each stream applies only to its own
/// memory.
void copy_memory(Memory& to, Stream to_stream, Memory& from, Stream from_stream);

class Buffer {
 public:
  enum class Ownership : std::uint8_t { owned, borrowed };

  /// Its memory is set before the buffer is shared.
  Buffer() = default;
  explicit Buffer(std::shared_ptr<Memory> home, Ownership ownership = Ownership::owned)
      : home_(std::move(home)), ownership_(ownership) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    for (const Mirror* mirror = mirrors_; mirror != nullptr;)
      delete std::exchange(mirror, mirror->next);
  }

  [[nodiscard]] bool has_home() const { return home_ != nullptr; }
  void set_home(std::shared_ptr<Memory> home) noexcept { home_ = std::move(home); }
  [[nodiscard]] const Memory& home() const { return *home_; }
  [[nodiscard]] bool is_borrowed() const { return ownership_ == Ownership::borrowed; }
  /// Whether the memory is the library's, and no other buffer shares it. Only the buffer's sole
  /// user may ask.
  [[nodiscard]] bool is_sole_owner() const;

  /// The bytes in that space, for work on `stream`.
  std::shared_ptr<Memory> in(DeviceMemorySpace* space, Stream stream) {
    return home_->space == space ? home_ : mirror_in(space, stream);
  }
  /// Copies bytes to the host, and throws any late error of theirs or of this thread.
  void read(void* to, std::size_t offset, std::size_t bytes, Stream stream);

  /// Set before the buffer is shared.
  LateErrors late_errors;

 private:
  /// A copy in another memory space.
  struct Mirror : Recycled {
    std::shared_ptr<Memory> memory;
    const Mirror* next = nullptr;
  };

  std::shared_ptr<Memory> mirror_in(DeviceMemorySpace* space, Stream stream);
  std::shared_ptr<Memory> find(const DeviceMemorySpace* space) const;
  void throw_late_errors() const;

  /// The original memory.
  std::shared_ptr<Memory> home_;
  const Ownership ownership_ = Ownership::owned;
  /// A list that only grows, so that reading it takes no lock.
  std::atomic<const Mirror*> mirrors_ = nullptr;
  /// Held while a large mirror is made.
  std::mutex mutex_;
};

}  // namespace onepass::detail::inline runtime
