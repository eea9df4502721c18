#include "data/formats/csv/header.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "data/formats/csv/numbers.hpp"

namespace onepass::detail::inline data::csv {
namespace {

using Columns = std::span<const std::size_t>;

/// Factors by which a number lies outside the sizes of those below it.
constexpr double unlike = 2;
constexpr double plainly_unlike = 10;

bool is_year(double x) { return x == std::floor(x) && x >= 1800 && x <= 2100; }

/// NaN for other cells.
double number_at(const SampleRow& row, std::size_t column) {
  const std::optional<Number> number = number_in(trimmed(row.at(column).text));
  return number ? number->real : NAN;
}

/// The difference of all neighbours in these columns, or 0 if there is no such.
double step_of(const SampleRow& row, Columns columns) {
  const auto step = [&](std::size_t i) {
    return number_at(row, columns[i]) - number_at(row, columns[i - 1]);
  };
  for (std::size_t i = 1; i < columns.size(); ++i) {
    if (step(i) != step(1)) return 0;
  }
  return columns.size() > 1 ? step(1) : 0;
}

/// How a value in the first row compares with the cells below it.
struct Likeness {
  /// The factor by which it lies outside their sizes. Infinite if none is of its kind.
  double distance = 1;
  bool is_above_no_integer = false;
};

Likeness likeness_of(SampleRows rows, std::size_t column) {
  const double own = number_at(rows[0], column);
  // An axis such as 0, 100, 200.
  if (rows.size() > 2 && own + number_at(rows[2], column) == 2 * number_at(rows[1], column))
    return {};
  const auto size = [](double x) { return std::fmax(std::abs(x), 1); };
  double least = INFINITY;
  double most = 0;
  bool is_empty = true;
  bool has_integer = false;
  for (const SampleRow& row : first_of(rows.subspan(1))) {
    if (is_missing(trimmed(row.at(column).text))) continue;
    is_empty = false;
    const double other = number_at(row, column);
    if (has_words(row.at(column)) || std::isnan(other) != std::isnan(own)) continue;
    least = std::min(least, size(other));
    most = std::max(most, size(other));
    has_integer = has_integer || other == std::floor(other);
  }
  if (is_empty) return {};
  return {most == 0 ? least : std::max(least / size(own), size(own) / most), !has_integer};
}

/// Labels unlike the cells below are names, a row like those below is data, and the rest is in
/// doubt. `columns` are those where the first row has values.
FirstRow judge_values(SampleRows rows, Columns columns, bool has_word) {
  using enum FirstRow;
  const SampleRows below = first_of(rows.subspan(1));
  const std::ptrdiff_t count = std::ssize(columns);
  std::vector<Likeness> likeness;
  for (const std::size_t column : columns) likeness.push_back(likeness_of(rows, column));
  const auto beyond = [&](double factor) {
    return std::ranges::count_if(likeness, [&](Likeness each) { return each.distance > factor; });
  };
  const auto count_in = [&](const SampleRow& row, auto test) {
    return std::ranges::count_if(columns, [&](std::size_t i) { return test(number_at(row, i)); });
  };
  const double step = step_of(rows[0], columns);
  const bool is_series = count > 2 && step != 0 && std::ranges::any_of(below, [&](auto& row) {
                           return step_of(row, columns) == 0;
                         });
  // The blank corner of a matrix, as pandas leaves it.
  const bool has_corner =
      rows[0].cells[0].text.empty() && !below.empty() &&
      std::ranges::all_of(below, [](auto& row) { return row.at(0).is_filled(); });

  // Dates.
  if (count_in(rows[0], [](double x) { return std::isnan(x); }) == count)
    return beyond(unlike) == count ? names : beyond(unlike) == 0 ? data : doubtful;

  if (count_in(rows[0], is_year) == count) {
    if (below.empty()) return count > 2 && step != 0 ? names : doubtful;
    std::ptrdiff_t years = 0;
    std::ptrdiff_t numbers = 0;
    for (const SampleRow& row : below) {
      years += count_in(row, is_year);
      numbers += count_in(row, [](double x) { return !std::isnan(x); });
    }
    if (2 * years > numbers) return is_series || has_corner ? doubtful : data;
    if (count == 1)
      return (has_word || has_corner) && beyond(plainly_unlike) > 0 ? names : doubtful;
    return is_series || std::abs(step) == 1 || beyond(unlike) > 0 ? names : doubtful;
  }

  // A count.
  if (has_word && is_series && step == 1 && count > 3) return names;
  if (number_at(rows[0], columns[0]) == 0 && (count == 1 || step == 1)) {
    if (has_corner) return names;
    if (count == 1) return beyond(columns[0] > 0 ? unlike : plainly_unlike) > 0 ? doubtful : data;
    if (has_word) return beyond(unlike) == count ? names : doubtful;
    const auto others = std::ranges::count_if(likeness, &Likeness::is_above_no_integer);
    if (others == count) return names;
    return others > 0 || count > 2 || beyond(plainly_unlike) == count ? doubtful : data;
  }

  // Unless a word leads them, numbers may start anywhere, as a measurement does.
  const bool is_apart = 2 * beyond(plainly_unlike) >= count;
  const bool is_odd = has_word && columns[0] > 0 ? is_series || is_apart : is_series && is_apart;
  return is_odd || has_corner || beyond(DBL_MAX) == count ? doubtful : data;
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

int words_above_values(SampleRows rows) {
  // ? and <0.1 stand among values more often than above them, unlike the # of a first column.
  const auto is_letter = [](unsigned char c) {
    return c >= 0x80 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  };
  int count = 0;
  for (std::size_t column = 0; column < rows[0].used; ++column) {
    const Cell& cell = rows[0].cells[column];
    if (has_words(cell) && (column == 0 || std::ranges::any_of(cell.text, is_letter)) &&
        holds_values(rows.subspan(1), column))
      ++count;
  }
  return count;
}

FirstRow judge_first_row(SampleRows rows) {
  using enum FirstRow;
  const SampleRow& first = rows[0];
  const SampleRows below = first_of(rows.subspan(1));
  std::vector<std::size_t> values;
  bool has_gap = false;
  bool are_quoted = true;
  bool is_above_bare_cell = false;
  for (std::size_t column = 0; column < first.cells.size(); ++column) {
    const Cell& cell = first.cells[column];
    if (is_value(cell.text)) {
      values.push_back(column);
      are_quoted = are_quoted && cell.is_quoted && cell.text.find(',') == std::string_view::npos;
      for (const SampleRow& row : below) is_above_bare_cell |= row.at(column).is_bare();
    } else if (!has_words(cell) && !cell.is_quoted && (column > 0 || cell.is_bare())) {
      has_gap = has_gap || holds_values(below, column);
    }
  }
  const int named = words_above_values(rows);
  if (values.empty()) return named > 0 ? names : has_gap ? doubtful : words;
  if (named > 1 || (has_words(first.cells[0]) && holds_values(below, 0))) return names;

  // Needless quotes mark text, unless the file quotes all cells. Above no values, it is a name.
  if (are_quoted && (is_above_bare_cell || (below.empty() ? first : below[0]).has_bare_cell())) {
    const auto is_above_values = [&](std::size_t column) { return holds_values(below, column); };
    return is_above_bare_cell || std::ranges::none_of(values, is_above_values) ? names : doubtful;
  }
  const FirstRow verdict = judge_values(rows, values, std::ranges::any_of(first.cells, has_words));
  // One word above values may be a note in a row of data.
  return named == 1 && verdict == data ? doubtful : verdict;
}

}  // namespace onepass::detail::inline data::csv
