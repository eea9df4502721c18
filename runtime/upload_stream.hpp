#pragma once

#include "runtime/device.hpp"

namespace onepass::detail {

/// A stream that no kernel runs on, so that uploads on it overlap with them.
Stream upload_stream(DeviceMemorySpace& space);

}  // namespace onepass::detail
