#include "data/formula/source.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <vector>

namespace onepass::detail::inline data::formula {
namespace {

/// Whether the character would break the line, steer the terminal or reverse the text's direction.
bool is_control(char32_t code) {
  return code <= 0x1F || (code >= 0x7F && code <= 0x9F) || (code >= 0x200B && code <= 0x200F) ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2060 && code <= 0x206F) || code == 0xFEFF;
}

/// The terminal columns of what `shown` gives for the character. `wcwidth` would depend on the
/// locale.
std::size_t width_of(char32_t code) {
  if (code == Character::invalid || is_control(code)) return 1;
  const auto point = static_cast<utf8proc_int32_t>(code);
  // Terminals give a column to a spacing mark, such as a Hindi vowel sign, but utf8proc gives none.
  return utf8proc_category(point) == UTF8PROC_CATEGORY_MC ? 1 : utf8proc_charwidth(point);
}

/// The character at that offset, with "?" for an invalid byte and a space for a control character.
std::string_view shown(std::string_view text, std::size_t offset) {
  const auto [code, bytes] = character_at(text, offset);
  if (code == Character::invalid) return "?";
  return is_control(code) ? " " : text.substr(offset, bytes);
}

}  // namespace

Character character_at(std::string_view text, std::size_t offset) {
  if (const auto byte = static_cast<unsigned char>(text[offset]); byte < 0x80) return {byte, 1};
  text.remove_prefix(offset);
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t bytes = utf8proc_iterate(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  if (bytes < 0) return {Character::invalid, 1};
  return {static_cast<char32_t>(code), static_cast<std::size_t>(bytes)};
}

std::string in_quotes(std::string_view piece) {
  constexpr std::size_t most_characters = 60;
  std::string text;
  std::size_t offset = 0;
  for (std::size_t count = 0; offset < piece.size() && count < most_characters; ++count) {
    text += shown(piece, offset);
    offset += character_at(piece, offset).bytes;
  }
  return fmt::format("\"{}{}\"", text, offset < piece.size() ? "..." : "");
}

std::string pointing_at(std::string_view text, std::size_t offset, std::string_view message) {
  constexpr std::size_t most_before = 48;
  constexpr std::size_t most_characters = 72;
  std::vector<std::size_t> starts;
  std::size_t end = 0;
  for (; end < offset; end += character_at(text, end).bytes) starts.push_back(end);
  const std::size_t place = starts.size();
  for (; end < text.size() && starts.size() <= place + most_characters;
       end += character_at(text, end).bytes)
    starts.push_back(end);

  const bool is_whole = starts.size() <= most_characters;
  const std::size_t first = is_whole || place < most_before ? 0 : place - most_before;
  const std::size_t last = std::min(starts.size(), first + most_characters);
  std::string excerpt = first > 0 ? "..." : "";
  std::size_t column = excerpt.size();
  for (std::size_t i = first; i < last; ++i) {
    excerpt += shown(text, starts[i]);
    if (i < place) column += width_of(character_at(text, starts[i]).code);
  }
  if (last < starts.size()) excerpt += "...";
  return fmt::format("evaluate: at character {}, {}\n  {}\n  {}^", place + 1, message, excerpt,
                     std::string(column, ' '));
}

}  // namespace onepass::detail::inline data::formula
