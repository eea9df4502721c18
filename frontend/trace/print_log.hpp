// `print_` is written in the IR: a thread appends the number of its format and its values to a log,
// and the host formats them afterwards. So all targets print alike, and no text reaches their
// source.
#pragma once

#include <memory>
#include <span>

#include "frontend/trace/kernel_notes.hpp"
#include "runtime/device/device.hpp"

namespace onepass::detail::inline frontend {

/// An empty log for one launch.
std::shared_ptr<Memory> new_print_log(DeviceMemorySpace* space, Stream stream);

/// Waits for the launch, and writes its lines to standard output.
void write_print_log(Memory& log, Stream stream, std::span<const PrintFormat> formats);

}  // namespace onepass::detail::inline frontend
