#include "data/formats/csv/sample.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "data/formats/csv/numbers.hpp"
#include "data/formats/limits.hpp"

namespace onepass::detail::inline data::csv {
namespace {

constexpr std::size_t most_rows = 200;
constexpr std::size_t least_rows = 8;
constexpr std::int64_t most_bytes = 64 << 20;

Sample split_by(char delimiter, Tokenizer& tokenizer) {
  tokenizer.split(delimiter);
  Sample sample{delimiter};
  std::map<std::size_t, int> counts;
  for (std::size_t i = 0; i < tokenizer.rows() && sample.rows.size() < most_rows; ++i) {
    if (tokenizer.is_blank(i)) continue;
    SampleRow row{tokenizer.offset_of_row(i), tokenizer.offset_of_row(i + 1)};
    // Too many cells are no error yet, since this may not be the delimiter.
    const std::size_t width = std::min(tokenizer.width(i), max_file_columns + 1);
    row.cells.reserve(width);
    for (std::size_t column = 0; column < width; ++column) {
      const Cell& cell = row.cells.emplace_back(tokenizer.cell(tokenizer.first_cell(i) + column));
      if (cell.is_quoted || !cell.text.empty()) row.used = row.cells.size();
    }
    if (width > 1 && ++counts[width] >= counts[sample.width]) sample.width = width;
    sample.rows.push_back(std::move(row));
    if (width > max_file_columns) break;
  }
  return sample;
}

std::ptrdiff_t lines_of(const SampleRow& row) {
  std::ptrdiff_t lines = 1;
  for (const Cell& cell : row.cells)
    lines += std::max(std::ranges::count(cell.text, '\n'), std::ranges::count(cell.text, '\r'));
  return lines;
}

/// How many lines speak for the delimiter. None do if it only turns up within a single column.
/// Rows would favour a wrong one, which makes a row of each line in a quoted cell.
std::ptrdiff_t support_for(const Sample& sample) {
  if (sample.width == 1) return 0;
  const auto fits = [&](const SampleRow& row) {
    return row.cells.size() == sample.width || row.used == sample.width;
  };
  std::ptrdiff_t lines = 0;
  for (const SampleRow& row : sample.rows) lines += fits(row) ? lines_of(row) : 0;
  if (sample.rows[0].cells.size() > 1) return lines;
  const std::ptrdiff_t count = std::ranges::count_if(sample.rows, fits);
  const auto first = std::ranges::find_if(sample.rows, fits);
  return count >= 2 && 4 * count > 3 * (sample.rows.end() - first) ? lines : 0;
}

/// As when a quoted cell has been cut apart.
bool has_stray_quote(const Sample& sample) {
  const auto is_stray = [](const Cell& cell) {
    for (std::size_t at = 0; (at = cell.text.find('"', at)) != std::string_view::npos; at += 2) {
      if (!cell.is_quoted || !cell.text.substr(at + 1).starts_with('"')) return true;
    }
    return false;
  };
  return std::ranges::any_of(
      sample.rows, [&](const SampleRow& row) { return std::ranges::any_of(row.cells, is_stray); });
}

/// Tells 1,5;2,5 from 1;5,2;5.
double share_of_clean_cells(const Sample& sample) {
  double score = 0;
  double count = 0;
  for (const SampleRow& row :
       SampleRows(sample.rows).last(std::min(least_rows, sample.rows.size()))) {
    for (const Cell& cell : row.cells) {
      ++count;
      const auto has_any = [&](std::string_view marks) {
        return !cell.is_quoted && cell.text.find_first_of(marks) != std::string_view::npos;
      };
      score += is_value(cell.text)         ? 1
               : has_any("\"\t")           ? -1
               : has_any(usual_delimiters) ? -0.25
                                           : 0;
    }
  }
  return score / count;
}

/// A name, and below it numbers with decimal commas.
bool is_column_of_numbers(const Sample& lines) {
  if (lines.rows.size() < 2 || lines.rows[0].cells[0].text.find(',') != std::string_view::npos)
    return false;
  return std::ranges::all_of(SampleRows(lines.rows).subspan(1), [](const SampleRow& row) {
    return is_missing(row.cells[0].text) || parse_number(row.cells[0].text, ',');
  });
}

struct Choice {
  Sample sample;
  /// By another delimiter, some of its rows lie in a quoted cell whose end has not been seen.
  bool is_contested = false;
};

Choice best_split(Tokenizer& tokenizer) {
  Sample lines = split_by(no_delimiter, tokenizer);
  Sample best;
  std::ptrdiff_t best_support = 0;
  char rival = '\0';
  std::int64_t finished_by_all = INT64_MAX;
  for (const char delimiter : usual_delimiters) {
    if (tokenizer.text().find(delimiter) == std::string_view::npos) continue;
    if (delimiter == ',' && is_column_of_numbers(lines)) continue;
    Sample sample = split_by(delimiter, tokenizer);
    if (!tokenizer.is_broken())
      finished_by_all = std::min(finished_by_all, tokenizer.offset_of_row(tokenizer.rows()));
    const std::ptrdiff_t support = support_for(sample);
    if (support == 0 || support < best_support) continue;
    if (support == best_support) {
      const auto merit = [](const Sample& s) {
        return std::tuple(!has_stray_quote(s), share_of_clean_cells(s), s.width);
      };
      const auto order = merit(sample) <=> merit(best);
      if (std::is_eq(order)) rival = delimiter;
      if (std::is_lteq(order)) continue;
    }
    best = std::move(sample);
    best_support = support;
    rival = '\0';
  }
  if (rival != '\0')
    throw ParseError(best.rows[0].begin, 0,
                     fmt::format("cells may be separated by {0:?} or by {1:?}; say which in "
                                 "CsvOptions, as in {{.delimiter = {1:?}}}",
                                 best.delimiter, rival));
  if (best_support == 0) best = std::move(lines);
  const bool is_contested = !best.rows.empty() && best.rows.back().end > finished_by_all;
  return {std::move(best), is_contested};
}

}  // namespace

Sample take_sample(const OpenSource& file, std::int64_t begin, std::optional<char> delimiter,
                   Tokenizer& tokenizer) {
  for (std::int64_t bytes = 16 << 10;; bytes *= 4) {
    const std::int64_t end = file.clamped(begin + bytes + 1);
    const bool is_all = begin + bytes >= end;
    tokenizer.load(file, begin, is_all ? end : begin + bytes, is_all);
    Choice choice = delimiter ? Choice{split_by(*delimiter, tokenizer)} : best_split(tokenizer);
    if (choice.is_contested && !is_all && bytes < most_bytes) continue;
    Sample sample = std::move(choice.sample);
    tokenizer.split(sample.delimiter);
    if (!sample.rows.empty() && sample.rows.back().cells.size() > max_file_columns) {
      throw OverLimit(sample.rows.back().begin, max_file_columns,
                      fmt::format("this row is over the limit of {} columns; write long series "
                                  "as rows, or a matrix as NPY",
                                  max_file_columns));
    }
    const bool is_whole = is_all || tokenizer.is_broken();
    if (!is_whole && sample.rows.empty() && bytes >= max_csv_row_bytes)
      throw tokenizer.endless_row();
    const bool is_final = is_whole || (bytes >= most_bytes && !sample.rows.empty());
    if (!is_final && sample.rows.size() < least_rows) continue;
    if (sample.rows.empty() && tokenizer.offset_of_row(tokenizer.rows()) < end)
      throw tokenizer.open_quote();
    return sample;
  }
}

}  // namespace onepass::detail::inline data::csv
