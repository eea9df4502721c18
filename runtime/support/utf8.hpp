#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace onepass::detail::inline runtime {

/// The length in bytes of the longest prefix that is valid UTF-8.
std::size_t utf8_length(std::string_view bytes);
inline bool is_utf8(std::string_view bytes) { return utf8_length(bytes) == bytes.size(); }

/// Whether this is a continuation byte, so that a cut before it would split a character.
constexpr bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/// A number beyond Unicode becomes the replacement character.
void append_utf8(std::string& text, std::uint32_t code_point);

}  // namespace onepass::detail::inline runtime
