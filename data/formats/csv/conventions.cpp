#include "data/formats/csv/conventions.hpp"

#include <algorithm>

#include "data/formats/csv/boundaries.hpp"
#include "data/formats/csv/cells.hpp"
#include "data/formats/csv/numbers.hpp"
#include "data/formats/csv/times.hpp"

namespace onepass::detail::inline data::csv {
namespace {

Verdict decimal_of(std::string_view text) {
  if (std::ranges::all_of(text, is_digit)) return {};
  const bool has_point = parse_number(text, '.', Reading::as_told).has_value();
  const bool has_comma = parse_number(text, ',', Reading::as_told).has_value();
  if (has_point == has_comma) return {std::nullopt, !has_point};
  return {has_point ? '.' : ','};
}

Verdict date_order_of(std::string_view text) {
  const TimeReadings readings = parse_time(text);
  Verdict verdict{std::nullopt, !readings.is_time()};
  for (char order = 0; order < 3; ++order) {
    if (!readings.in(static_cast<DateOrder>(order))) continue;
    if (verdict.answer) return {};
    verdict.answer = order;
  }
  return verdict;
}

std::optional<char> agreed(const std::vector<Verdict>& columns) {
  std::optional<char> answer;
  for (const Verdict& column : columns) {
    if (column.is_text || !column.answer) continue;
    if (answer && answer != column.answer) return std::nullopt;
    answer = column.answer;
  }
  return answer;
}

}  // namespace

bool is_missing(std::string_view text, const CsvOptions& options) {
  if (!options.missing) return is_missing(text);
  return text.empty() || std::ranges::find(*options.missing, text) != options.missing->end();
}

void Conventions::advance(const OpenSource& file, Question question, std::int64_t bytes) {
  Search& search = searches_[static_cast<int>(question)];
  Tokenizer tokenizer;
  search.offset =
      load_rows({file, layout_.delimiter, search.offset, layout_.end}, bytes, tokenizer);
  for (std::size_t row = 0; row < tokenizer.rows(); ++row) {
    for (std::size_t i = 0; i < std::min(tokenizer.width(row), search.columns.size()); ++i) {
      Verdict& column = search.columns[i];
      // After the first rows, a column with an answer has nothing more to tell.
      if (column.is_text || (column.answer && !search.at_first_sight.empty())) continue;
      const std::string_view text =
          trimmed(Cell(tokenizer.cell(tokenizer.first_cell(row) + i)).text);
      const Verdict cell = question == Question::decimal ? decimal_of(text) : date_order_of(text);
      if ((!cell.answer && !cell.is_text) || is_missing(text, options_)) continue;
      column = {column.answer ? column.answer : cell.answer, cell.is_text};
    }
  }
}

Conventions::Search& Conventions::started(const OpenSource& file, Question question) {
  Search& search = searches_[static_cast<int>(question)];
  if (!search.at_first_sight.empty()) return search;
  search.offset = layout_.begin;
  search.columns.resize(layout_.names.size());
  advance(file, question, 16 << 10);
  const std::optional<char> others = agreed(search.columns);
  for (const Verdict& column : search.columns)
    search.at_first_sight.push_back(column.answer ? column.answer : others);
  return search;
}

std::optional<char> Conventions::at_first_sight(const OpenSource& file, Question question,
                                                std::size_t column) {
  const std::lock_guard lock(mutex_);
  return started(file, question).at_first_sight[column];
}

Verdict Conventions::resolve(const OpenSource& file, Question question, std::size_t column) {
  const std::lock_guard lock(mutex_);
  const Search& search = started(file, question);
  if (search.at_first_sight[column]) return {search.at_first_sight[column]};
  const Verdict& own = search.columns[column];
  while (!own.answer && !own.is_text && search.offset < layout_.end)
    advance(file, question, 256 << 10);
  return own.answer || own.is_text ? own : Verdict{agreed(search.columns)};
}

}  // namespace onepass::detail::inline data::csv
