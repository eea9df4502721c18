// Whether the application is capturing the work of the calling thread into a graph of its own.
#pragma once

#include <string_view>

#include "ir/core/types.hpp"

namespace onepass::detail::inline runtime {

/// The part of what `DeviceMemorySpace::enter` gives that all targets see.
struct EnteredStream {
  /// The graph that the stream is captured into, or 0.
  std::uint64_t capture_id = 0;
};

/// The thread's innermost, or null.
inline constinit thread_local const EnteredStream* entered_stream = nullptr;

inline std::uint64_t current_capture() {
  return entered_stream != nullptr ? entered_stream->capture_id : 0;
}

inline bool is_capturing() { return current_capture() != 0; }

/// Call it before anything that would end the capture, or that the graph could not repeat.
inline void refuse_if_capturing(std::string_view what, std::string_view remedy) {
  if (is_capturing())
    raise<DeviceError>("cuda: {} is not possible while the stream is captured; {}", what, remedy);
}

inline void refuse_cold_capture(std::string_view what) {
  refuse_if_capturing(what, "run the same work on that stream twice before the capture begins");
}

}  // namespace onepass::detail::inline runtime
