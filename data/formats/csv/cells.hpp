// How a cell is spelled. The writer and the reader share these rules for what counts as text.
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

/// Compares without regard to ASCII case. `word` must be in lower case.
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

  [[nodiscard]] bool is_bare() const { return !is_quoted && !text.empty(); }
  [[nodiscard]] bool is_filled() const { return is_quoted || !text.empty(); }
  /// The text with its escapes removed. The result points into the cell, or else into `buffer`.
  [[nodiscard]] std::string_view as_text(std::string& buffer, bool drops_apostrophes) const;

  /// The cell without its outer padding and quotes.
  std::string_view text;
  bool is_quoted;
};

/// Blank, or one of the usual words for no value.
bool is_missing(std::string_view text);
std::optional<bool> parse_bool(std::string_view text);
/// Whether this is a label that starts a row of totals.
bool is_total(std::string_view text);

/// Whether the text is a number, a bool, a date or a duration, with any decimal mark and date
/// order.
bool is_value(std::string_view text);
/// Whether the text would be read as a value, or as a word for a missing one.
bool looks_like_value(std::string_view text);

/// Whether the text needs quotes to stay one cell of the table. Looking like a value does not
/// count.
bool needs_quotes(std::string_view text, char delimiter);
/// Whether a spreadsheet would run the text as a formula, but for any apostrophes at its start.
bool is_formula(std::string_view text);
/// Whether the text of a cell starts with an apostrophe that is an escape, and not a character.
/// That is so before a formula, and before a date.
bool is_escaped(std::string_view text);

}  // namespace onepass::detail::inline data::csv
