// The user's own memory: where its elements lie, and plain copies to them.
#pragma once

#include <functional>
#include <memory>
#include <onepass/detail/handles.hpp>

#include "runtime/device/device.hpp"

namespace onepass::detail::inline runtime {

/// The bytes from a span's lowest element to the end of its highest.
struct Footprint {
  Footprint() = default;
  explicit Footprint(const RawSpan& span);

  [[nodiscard]] bool overlaps(const Memory& memory) const {
    const auto* other = static_cast<const char*>(memory.data);
    return bytes > 0 && memory.bytes > 0 && std::less{}(start, other + memory.bytes) &&
           std::less{}(other, start + bytes);
  }

  char* start = nullptr;
  std::size_t bytes = 0;
  /// From `start` to the span's first element, in bytes. Negative strides make it positive.
  std::int64_t offset = 0;
};

/// Refuses a pointer that is null or misaligned.
void check_pointer(std::string_view operation, const RawSpan& span);
/// Refuses a span that cannot be real memory. `check_shape` has accepted its shape.
void check_span(std::string_view operation, const RawSpan& span);

/// Refuses a span that `check_span` has accepted, if it names an element twice.
void check_writable(std::string_view operation, const RawSpan& span);

/// Whether some element of one may be an element of the other.
bool may_overlap(const RawSpan& a, const RawSpan& b);

/// Null for the host, even in a build that has no CPU target.
DeviceMemorySpace* space_of(const RawSpan& span);

/// The span's footprint, not owned.
std::shared_ptr<Memory> memory_of(const RawSpan& span);

/// Copies the elements of a span on the host from `from`, where they lie `strides` apart.
void scatter(const RawSpan& to, const void* from, const Shape& strides);

}  // namespace onepass::detail::inline runtime
