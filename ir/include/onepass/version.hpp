#pragma once

#include <onepass/detail/export.hpp>
#include <string_view>

// The release that these headers belong to. The build reads its version from here.
#define ONEPASS_VERSION_MAJOR 0
#define ONEPASS_VERSION_MINOR 2
#define ONEPASS_VERSION_PATCH 0

namespace onepass {

/// The release of the library that is loaded, as in "1.2.3".
[[nodiscard]] ONEPASS_API std::string_view version() noexcept;

}  // namespace onepass
