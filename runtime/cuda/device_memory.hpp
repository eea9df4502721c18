// A card's memory, and what is known of its last use.
#pragma once

#include <memory>
#include <optional>

#include "runtime/cuda/use.hpp"

namespace onepass::detail::inline runtime::cuda {

/// The default stream has two spellings.
inline Stream canonical(Stream stream) {
  return reinterpret_cast<std::uintptr_t>(stream) == legacy_stream ? nullptr : stream;
}

struct DeviceMemory : Memory, std::enable_shared_from_this<DeviceMemory> {
  using Memory::Memory;

  [[nodiscard]] Address address() const { return reinterpret_cast<Address>(data); }

  /// Set for the application's own memory and for that of a capture, which are always ready in the
  /// order of that stream.
  std::optional<Stream> home;
  /// For the library's memory. It comes after all earlier uses, on any stream.
  LastUse last_use;
};

inline DeviceMemory& on_device(Memory& memory) { return static_cast<DeviceMemory&>(memory); }

}  // namespace onepass::detail::inline runtime::cuda
