#pragma once

#include <onepass/detail/export.hpp>

namespace onepass::detail::inline runtime {

/// How many cards this process sees, without opening any. With none, it throws a `DeviceError`.
ONEPASS_API int gpu_count();

}  // namespace onepass::detail::inline runtime
