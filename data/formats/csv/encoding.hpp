#pragma once

#include <string>
#include <string_view>

#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data::csv {

inline constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
/// Starts the characters of two bytes in ISO-2022, which is valid UTF-8 as well.
inline constexpr std::string_view iso_2022_shift = "\x1B$";

/// The start of a cell, for an error message.
inline std::string_view shown(std::string_view text, std::size_t most_bytes = 60) {
  return text.substr(0, utf8_length(text.substr(0, most_bytes)));
}
inline std::string_view shown_name(std::string_view name) { return shown(name, 256); }

/// The message for bytes that are not UTF-8. It shows those around the first wrong one.
std::string not_utf8(std::string_view bytes);

}  // namespace onepass::detail::inline data::csv
