#pragma once

#include <string>
#include <string_view>

namespace onepass::detail::inline runtime {

/// Control characters, and bytes that are not UTF-8, become `\x0a` and the like.
std::string printable(std::string_view text);

}  // namespace onepass::detail::inline runtime
