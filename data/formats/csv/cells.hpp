// How a cell is spelled. The writer marks text by the same rules by which the reader knows it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace onepass::detail::inline data::csv {

inline constexpr std::string_view usual_delimiters = ",;\t|";

constexpr bool is_padding(char c) { return c == ' ' || c == '\t' || c == '\0'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
  return text;
}

/// `word` is in lower case, and `text` in any.
constexpr bool is_word(std::string_view text, std::string_view word) {
  if (text.size() != word.size()) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]) != word[i]) return false;
  }
  return true;
}

struct Cell {
  explicit Cell(std::string_view raw) : text(trimmed(raw)) {
    is_quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
    if (is_quoted) text = text.substr(1, text.size() - 2);
  }

  /// What it says as text. That lies in `room` if it is not part of the cell.
  [[nodiscard]] std::string_view as_text(std::string& room) const;

  /// Without the quotes around it and the padding around those.
  std::string_view text;
  bool is_quoted;
};

/// Blank, or one of the usual words for no value.
bool is_missing(std::string_view text);
std::optional<bool> parse_bool(std::string_view text);
/// What a row of totals starts with.
bool is_total(std::string_view text);

/// Whether it is a number, a bool or a time, with any decimal mark and date order.
bool is_value(std::string_view text);

/// Whether the text needs quotes for what it contains, and not for what it would be taken for.
bool needs_quotes(std::string_view text, char delimiter);
/// Whether a spreadsheet would run it.
bool is_formula(std::string_view text);
/// Whether an apostrophe before this text is a mark that it is text, and not part of it.
bool takes_apostrophe(std::string_view text);

}  // namespace onepass::detail::inline data::csv
