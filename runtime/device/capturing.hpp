// Whether the application is capturing the work of the calling thread into a graph of its own.
#pragma once

#include <string_view>

#include "ir/core/types.hpp"

namespace onepass::detail::inline runtime {

/// The graph that the stream of the latest `DeviceMemorySpace::enter` is captured into, or 0.
inline constinit thread_local std::uint64_t current_capture = 0;

inline bool is_capturing() { return current_capture != 0; }

/// Call it before anything that would end the capture, or that the graph could not repeat.
inline void refuse_if_capturing(std::string_view what, std::string_view remedy) {
  if (is_capturing())
    raise<DeviceError>("cuda: {} is not possible while the stream is captured; {}", what, remedy);
}

inline void refuse_cold_capture(std::string_view what) {
  refuse_if_capturing(what, "run the same work on that stream twice before the capture begins");
}

}  // namespace onepass::detail::inline runtime
