#pragma once

#include <string_view>

namespace onepass::detail::inline runtime {

bool is_utf8(std::string_view bytes);
/// How many of the first bytes are whole UTF-8 characters.
std::size_t utf8_length(std::string_view bytes);

/// Whether the byte is one of a character's later ones, before which no text may be cut.
constexpr bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

}  // namespace onepass::detail::inline runtime
