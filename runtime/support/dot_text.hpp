#pragma once

#include <string>
#include <string_view>

namespace onepass::detail::inline runtime {

/// The text as a string of Graphviz's language, with its quotes.
std::string dot_string(std::string_view text);

}  // namespace onepass::detail::inline runtime
