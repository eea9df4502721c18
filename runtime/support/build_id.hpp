#pragma once

#include <string_view>

namespace onepass::detail::inline runtime {

/// The linker's digest of this library. Unlike a version number, it changes with every line of the
/// code generators. Empty if there is none.
std::string_view build_id();

}  // namespace onepass::detail::inline runtime
