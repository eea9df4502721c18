// A card's memory, and what is known of its last use.
#pragma once

#include <memory>
#include <optional>

#include "runtime/cuda/event.hpp"

namespace onepass::detail::inline runtime::cuda {

/// The default stream has two spellings.
inline Stream canonical(Stream stream) {
  return reinterpret_cast<std::uintptr_t>(stream) == legacy_stream ? nullptr : stream;
}

/// Work with equal ids runs in order. Handles do not say that: a new stream may get that of a
/// destroyed one whose work is still running.
enum class StreamId : std::uint64_t { default_stream = 0 };

/// The end of some work on a stream other than the default one.
struct Use {
  Use(Context& context, StreamId stream) : end(context), stream(stream) {}

  Event end;
  StreamId stream;
};

inline StreamId stream_of(const std::shared_ptr<const Use>& use) {
  return use != nullptr ? use->stream : StreamId::default_stream;
}

struct DeviceMemory : Memory, std::enable_shared_from_this<DeviceMemory> {
  using Memory::Memory;

  [[nodiscard]] Address address() const { return reinterpret_cast<Address>(data); }

  /// Set for the application's own memory and for that of a capture, which are always ready in the
  /// order of that stream.
  std::optional<Stream> home;
  /// For the library's memory. Null if that was on the default stream, which cannot be destroyed,
  /// so that an event can be recorded when one is needed.
  std::shared_ptr<const Use> last_use;
};

inline DeviceMemory& on_device(Memory& memory) { return static_cast<DeviceMemory&>(memory); }

}  // namespace onepass::detail::inline runtime::cuda
