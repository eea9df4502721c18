// A formula's text: its characters, and pointing at one of them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace onepass::detail::inline data::formula {

struct Character {
  /// Stands for a byte that is not UTF-8.
  static constexpr char32_t invalid = 0x110000;

  char32_t code;
  std::size_t bytes;
};

/// Decodes the character that starts at `offset`, which must lie inside the text.
Character character_at(std::string_view text, std::size_t offset);

/// Quotes part of a formula for a message: shortened, and without control characters.
std::string in_quotes(std::string_view piece);

/// The message, and below it the formula around that byte, with a caret.
std::string pointing_at(std::string_view text, std::size_t offset, std::string_view message);

}  // namespace onepass::detail::inline data::formula
