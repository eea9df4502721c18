#include "data/formats/csv/header.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "data/formats/csv/numbers.hpp"
#include "data/formats/csv/times.hpp"

namespace onepass::detail::inline data::csv {
namespace {

bool is_whole(double x) { return x == std::floor(x); }
bool is_year(double x) { return is_whole(x) && x >= 1900 && x <= 2100; }

/// NaN for other cells.
double number_at(const SampleRow& row, std::size_t column) {
  const std::optional<Number> number = number_in(trimmed(row.at(column).text));
  return number ? number->real : NAN;
}

/// ? and <0.1 have none, and stand among values more often than above them.
bool has_letter(const Cell& cell) {
  return std::ranges::any_of(cell.text, [](unsigned char c) {
    return c >= 0x80 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  });
}

/// How a value in the first row compares with the cells below it.
struct Likeness {
  Likeness(const SampleRow& first, SampleRows below, std::size_t column) {
    const double own = number_at(first, column);
    bool is_empty = true;
    bool has_lower = false;
    bool has_higher = false;
    bool has_whole = false;
    int years = 0;
    for (const SampleRow& row : below) {
      const Cell cell = row.at(column);
      if (is_missing(trimmed(cell.text))) continue;
      is_empty = false;
      const double other = number_at(row, column);
      if (has_words(cell) || std::isnan(other) != std::isnan(own)) continue;
      in_kind = true;
      has_lower = has_lower || other - std::max(1.0, std::abs(other) / 2) <= own;
      has_higher = has_higher || other + std::abs(other) >= own;
      has_whole = has_whole || is_whole(other);
      years += other >= 1700 && other <= 2100 ? 1 : -1;
    }
    in_kind = in_kind || is_empty;
    in_size = in_kind && (is_empty || std::isnan(own) ||
                          (has_lower && has_higher && (has_whole || !is_whole(own))));
    is_above_years = years > 0;
    is_above_fractions = in_kind && !is_empty && !has_whole;
  }

  /// Some cell below is a number too, or else another value too.
  bool in_kind = false;
  /// The value could have been drawn from those below: it is within twice their range.
  bool in_size = false;
  bool is_above_years = false;
  bool is_above_fractions = false;
};

/// The numbers of one row, in the columns where the first row has values.
struct Series {
  Series(const SampleRow& row, std::span<const std::size_t> columns) {
    for (const std::size_t column : columns) numbers.push_back(number_at(row, column));
  }

  [[nodiscard]] bool rises() const {
    return numbers.size() > 1 &&
           std::ranges::adjacent_find(numbers, std::not_fn(std::less())) == numbers.end();
  }
  /// The difference of all neighbours, or 0 if there is no such.
  [[nodiscard]] double step() const {
    if (numbers.size() < 2) return 0;
    const double first = numbers[1] - numbers[0];
    const auto differs = [&](double a, double b) { return b - a != first; };
    return std::ranges::adjacent_find(numbers, differs) == numbers.end() ? first : 0;
  }

  std::vector<double> numbers;
};

/// Judges a first row by the values that it has in `columns`.
FirstRow judge_values(SampleRows rows, std::span<const std::size_t> columns, bool has_word) {
  using enum FirstRow;
  const SampleRows below = first_of(rows.subspan(1));
  std::vector<Likeness> likeness;
  for (const std::size_t column : columns) likeness.emplace_back(rows[0], below, column);
  const auto all = [&](bool Likeness::* what) { return std::ranges::all_of(likeness, what); };
  const auto any = [&](bool Likeness::* what) { return std::ranges::any_of(likeness, what); };
  const auto count_below = [&](auto test) {
    return std::ranges::count_if(below, [&](auto& row) { return test(Series(row, columns)); });
  };

  const Series own(rows[0], columns);
  const std::size_t count = columns.size();
  const bool is_like_below = all(&Likeness::in_size);
  // The corner of a matrix, as pandas leaves it.
  const bool has_corner =
      rows[0].cells[0].text.empty() && !below.empty() &&
      std::ranges::all_of(below, [](auto& row) { return row.at(0).is_filled(); });
  has_word = has_word || has_corner;
  const bool is_series = count > 2 && own.step() != 0 && !below.empty() &&
                         count_below([](const Series& row) { return row.step() != 0; }) == 0;

  // Dates, years and a count are labels.
  if (std::ranges::all_of(own.numbers, [](double x) { return std::isnan(x); }))
    return is_like_below ? data : any(&Likeness::in_kind) ? doubtful : names;
  if (std::ranges::all_of(own.numbers, is_year)) {
    if (all(&Likeness::is_above_years)) return is_series ? doubtful : data;
    const bool is_plain = is_series || (!is_like_below && (has_word || count > 1)) ||
                          (std::abs(own.step()) == 1 && !any(&Likeness::is_above_years));
    return is_plain && (!below.empty() || count > 2) ? names : doubtful;
  }
  if (own.numbers[0] == 0 && (count == 1 || own.step() == 1)) {
    if (has_corner) return names;
    if (count == 1) return has_word && columns[0] > 0 && !is_like_below ? doubtful : data;
    if (has_word) return !is_like_below || (is_series && count > 3) ? names : doubtful;
    return any(&Likeness::is_above_fractions) ? names : count > 2 ? doubtful : data;
  }
  if (is_series && has_word && own.step() == 1 && (count > 3 || !is_like_below)) return names;

  // Other numbers are data, unless they stand apart from all rows below.
  const bool is_odd = (is_series && (has_word || !any(&Likeness::in_size))) ||
                      !any(&Likeness::in_kind) ||
                      (has_word && own.rises() && !any(&Likeness::in_size) && below.size() > 2 &&
                       count_below([](const Series& row) { return !row.rises(); }) > 0) ||
                      (has_corner && own.rises());
  return is_odd ? doubtful : data;
}

/// What it says that all values of the first row, which are in `columns`, have needless quotes.
std::optional<FirstRow> judge_quotes(SampleRows rows, std::span<const std::size_t> columns) {
  const SampleRows below = first_of(rows.subspan(1));
  bool is_above_bare_cell = false;
  bool has_only_dates = true;
  for (const std::size_t column : columns) {
    const Cell& cell = rows[0].cells[column];
    if (!cell.is_quoted || cell.text.find(',') != std::string_view::npos) return std::nullopt;
    for (const SampleRow& row : below) is_above_bare_cell |= row.at(column).is_bare();
    has_only_dates &= parse_time(cell.text).is_date();
  }
  if (is_above_bare_cell || (below.empty() && rows[0].has_bare_cell())) return FirstRow::names;
  // Some programs quote all cells, or all dates. Otherwise these are texts, in names or in data.
  if (!below.empty() && (has_only_dates || !below[0].has_bare_cell())) return std::nullopt;
  return FirstRow::doubtful;
}

}  // namespace

bool holds_values(SampleRows rows, std::size_t column) {
  bool any = false;
  for (const SampleRow& row : first_of(rows)) {
    if (has_words(row.at(column))) return false;
    any = any || is_value(row.at(column).text);
  }
  return any;
}

FirstRow judge_first_row(SampleRows rows) {
  const SampleRows below = rows.subspan(1);
  std::vector<std::size_t> values;
  bool has_word = false;
  bool has_recurring_word = false;
  int late_names = 0;
  bool has_gap = false;
  for (std::size_t column = 0; column < rows[0].used; ++column) {
    const Cell& cell = rows[0].cells[column];
    if (has_words(cell)) {
      has_word = true;
      // Files that were joined repeat their whole header.
      const bool recurs = std::ranges::any_of(below, [&](const SampleRow& row) {
        return row.at(column).text == cell.text &&
               !std::ranges::equal(row.cells, rows[0].cells, {}, &Cell::text, &Cell::text);
      });
      has_recurring_word = has_recurring_word || recurs;
      if (!holds_values(below, column)) continue;
      if (values.empty() && (has_letter(cell) || column == 0)) return FirstRow::names;
      late_names += has_letter(cell) && !recurs ? 1 : 0;
    } else if (is_value(cell.text)) {
      values.push_back(column);
    } else {
      has_gap = has_gap || (cell.is_bare() && cell.text != "-" && holds_values(below, column));
    }
  }
  if (values.empty()) return has_gap ? FirstRow::doubtful : FirstRow::words;

  const std::optional<FirstRow> by_quotes = judge_quotes(rows, values);
  if (by_quotes == FirstRow::names) return FirstRow::names;
  FirstRow verdict = judge_values(rows, values, has_word);
  // Quotes that may mark names move the verdict one step that way.
  if (by_quotes) verdict = verdict == FirstRow::data ? FirstRow::doubtful : FirstRow::names;
  // After a value, one word above values may be a name, or a note in a row of data.
  if (late_names > 0)
    return late_names == 1 && verdict == FirstRow::data ? FirstRow::doubtful : FirstRow::names;
  if (!has_recurring_word) return verdict;
  // A word that comes again below speaks for data, and only a run of labels outweighs it.
  if (verdict != FirstRow::names) return FirstRow::data;
  return values.size() > 2 ? FirstRow::names : FirstRow::doubtful;
}

}  // namespace onepass::detail::inline data::csv
