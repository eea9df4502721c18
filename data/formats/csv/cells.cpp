#include "data/formats/csv/cells.hpp"

#include <algorithm>
#include <span>

#include "data/formats/csv/encoding.hpp"
#include "data/formats/csv/numbers.hpp"
#include "data/formats/csv/times.hpp"

namespace onepass::detail::inline data::csv {
namespace {

bool is_among(std::string_view text, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return is_word(text, word); });
}

std::string_view after_apostrophes(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of('\''), text.size()));
}

}  // namespace

std::string_view Cell::as_text(std::string& buffer, bool drops_apostrophes) const {
  std::string_view result = text;
  if (is_quoted && text.find('"') != std::string_view::npos) {
    buffer.clear();
    for (std::size_t i = 0; i < text.size(); ++i) {
      buffer += text[i];
      if (text[i] != '"') continue;
      ++i;
      // With a lone quote in it, as in "a" or "b", the outer ones were part of the text too.
      if (i == text.size() || text[i] != '"') return {text.data() - 1, text.size() + 2};
    }
    result = buffer;
  }
  if (result.starts_with('\'') &&
      (is_escaped(result) || (drops_apostrophes && looks_like_value(after_apostrophes(result)))))
    result.remove_prefix(1);
  return result;
}

bool is_missing(std::string_view text) {
  static constexpr std::string_view words[] = {
      "",     "na",   "n/a",     "nan",     "null",  "none",  "-",      "--",    "\\n",
      "<na>", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"};
  return is_among(text, words);
}

std::optional<bool> parse_bool(std::string_view text) {
  if (is_word(text, "true")) return true;
  if (is_word(text, "false")) return false;
  return std::nullopt;
}

bool is_total(std::string_view text) {
  static constexpr std::string_view words[] = {"total", "totals", "grand total", "sum",
                                               "summe", "gesamt", "totale",      "totaal"};
  if (text.ends_with(':')) text.remove_suffix(1);
  return is_among(text, words);
}

bool is_value(std::string_view text) {
  text = trimmed(text);
  return parse_bool(text) || number_in(text) || parse_time(text).is_date() ||
         parse_duration(text, Reading::careful);
}

bool looks_like_value(std::string_view text) {
  return !trimmed(text).empty() && (is_missing(trimmed(text)) || is_value(text));
}

bool needs_quotes(std::string_view text, char delimiter) {
  const auto is_special = [&](char c) {
    return c == delimiter || c == '"' || static_cast<unsigned char>(c) < ' ' ||
           usual_delimiters.find(c) != std::string_view::npos;
  };
  // The last few would be taken for something above or below the table.
  return trimmed(text).size() != text.size() || std::ranges::any_of(text, is_special) ||
         text.starts_with(utf8_mark) || text.starts_with("# ") || text.starts_with("```") ||
         text.starts_with("sep=") || is_total(text);
}

bool is_formula(std::string_view text) {
  text = after_apostrophes(text);
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos &&
         std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

bool is_escaped(std::string_view text) {
  return text.starts_with('\'') &&
         (is_formula(text) || parse_time(trimmed(after_apostrophes(text))).is_time());
}

}  // namespace onepass::detail::inline data::csv
