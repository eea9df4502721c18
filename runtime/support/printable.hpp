#pragma once

#include <string>
#include <string_view>

namespace onepass::detail::inline runtime {

/// Escapes ASCII control characters, and bytes that are not UTF-8, as `\x0a` and the like.
std::string printable(std::string_view text);

}  // namespace onepass::detail::inline runtime
