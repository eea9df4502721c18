#include "data/formula/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <vector>

namespace onepass::detail::inline data::formula {
namespace {

struct Range {
  char32_t first;
  char32_t last;
};

bool is_in(std::span<const Range> ranges, char32_t code) {
  return std::ranges::any_of(ranges, [&](Range r) { return r.first <= code && code <= r.last; });
}

/// These would break the line, steer the terminal or turn the text round.
bool is_control(char32_t code) {
  static constexpr Range controls[] = {{0, 0x1F},        {0x7F, 0x9F},     {0x200B, 0x200F},
                                       {0x2028, 0x202E}, {0x2060, 0x206F}, {0xFEFF, 0xFEFF}};
  return is_in(controls, code);
}

/// The columns that a terminal gives it. `wcwidth` would depend on the locale.
std::size_t width_of(char32_t code) {
  static constexpr Range combining[] = {{0x300, 0x36F},   {0x1AB0, 0x1AFF}, {0x1DC0, 0x1DFF},
                                        {0x20D0, 0x20FF}, {0x3099, 0x309A}, {0xFE00, 0xFE0F}};
  static constexpr Range wide[] = {{0x1100, 0x115F}, {0x2E80, 0xA4CF},   {0xAC00, 0xD7A3},
                                   {0xF900, 0xFAFF}, {0xFE30, 0xFE6F},   {0xFF01, 0xFF60},
                                   {0xFFE0, 0xFFE6}, {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFD}};
  return is_in(combining, code) ? 0 : is_in(wide, code) ? 2 : 1;
}

std::string_view shown(std::string_view text, std::size_t offset) {
  const auto [code, bytes] = character_at(text, offset);
  if (code == Character::invalid) return "?";
  return is_control(code) ? " " : text.substr(offset, bytes);
}

}  // namespace

Character character_at(std::string_view text, std::size_t offset) {
  constexpr Character wrong{Character::invalid, 1};
  const auto lead = static_cast<unsigned char>(text[offset]);
  if (lead < 0x80) return {lead, 1};
  const std::size_t bytes = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC0 || lead > 0xF4 || bytes > text.size() - offset) return wrong;
  char32_t code = lead & (0x7FU >> bytes);
  for (const unsigned char next : text.substr(offset + 1, bytes - 1)) {
    if ((next & 0xC0U) != 0x80) return wrong;
    code = code << 6 | (next & 0x3FU);
  }
  constexpr char32_t least[] = {0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < least[bytes - 2] || code > 0x10FFFF || is_surrogate ? wrong
                                                                    : Character{code, bytes};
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
