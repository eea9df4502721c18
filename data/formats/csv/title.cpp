#include "data/formats/csv/title.hpp"

#include <algorithm>

#include "data/formats/csv/header.hpp"
#include "data/formats/csv/numbers.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::csv {
namespace {

SampleRows without_comments(const Sample& sample) {
  SampleRows rows = sample.rows;
  const auto is_comment = [&](const SampleRow& row) {
    const Cell& first = row.cells[0];
    if (first.is_quoted) return false;
    if (first.text.starts_with("```")) return true;
    return sample.width == 1 ? first.text.starts_with("# ") && has_words(rows[1].cells[0])
                             : first.text.starts_with('#') && row.cells.size() != sample.width &&
                                   row.used != sample.width;
  };
  while (rows.size() > 1 && is_comment(rows[0])) rows = rows.subspan(1);
  return rows;
}

/// Above a single column, only a blank line shows that there is a title.
SampleRows start_of_column(const OpenSource& file, SampleRows rows) {
  if (rows.size() < 3) return rows;
  const auto gap_below = [&](std::size_t row) {
    return file.line_at(rows[row + 1].begin) - file.line_at(rows[row].end - 1);
  };
  if (has_words(rows[1].cells[0]) && gap_below(0) > gap_below(1)) return rows.subspan(1);
  // Python writes that line as "". A text that looks like a value would be in quotes.
  const bool is_below_quotes = rows.size() > 3 && rows[1].cells[0].text.empty() &&
                               has_words(rows[2].cells[0]) && rows[3].cells[0].is_bare() &&
                               judge_first_row(rows.subspan(2)) == FirstRow::names;
  return is_below_quotes ? rows.subspan(2) : rows;
}

/// The table starts at the first row that names every column.
SampleRows start_of_table(SampleRows rows, std::size_t width) {
  std::size_t used = 0;
  for (const SampleRow& row : rows) {
    if (row.cells.size() == width) used = std::max(used, row.used);
  }
  // pandas leaves the first name out.
  const auto full = std::ranges::find_if(rows, [&](const SampleRow& row) {
    return row.used == used &&
           std::ranges::all_of(std::span(row.cells).subspan(1, used - 1), &Cell::is_filled);
  });
  if (full == rows.begin()) return rows;
  const auto is_title = [&](const SampleRow& row) { return row.used == 1 && used > 1; };
  if (full != rows.end()) {
    const FirstRow verdict = judge_first_row({full, rows.end()});
    if (verdict == FirstRow::names ||
        (verdict != FirstRow::data && std::all_of(rows.begin(), full, is_title)))
      return {full, rows.end()};
  }
  while (rows.size() > 1 && is_title(rows[0]) && rows[0].cells.size() < used)
    rows = rows.subspan(1);
  return rows;
}

/// Notes have a value at most, and no two of them have several cells. "Date:" starts a note too.
bool may_be_table(SampleRows rows) {
  std::ptrdiff_t values = 0;
  int wide_rows = 0;
  for (const SampleRow& row : rows) {
    if (number_in(row.cells[0].text)) return true;
    if (row.cells[0].text.ends_with(':') || row.cells[0].text.starts_with('#')) continue;
    values += std::ranges::count_if(row.cells, is_value, &Cell::text);
    wide_rows += row.used > 1 ? 1 : 0;
  }
  return values > 1 || wide_rows > 1;
}

}  // namespace

SampleRows without_title(const OpenSource& file, const Sample& sample, bool is_delimiter_given,
                         bool keeps_blank_rows) {
  const SampleRows all = without_comments(sample);
  const SampleRows rows =
      sample.width == 1 ? start_of_column(file, all) : start_of_table(all, sample.width);
  const SampleRows above = all.first(all.size() - rows.size());
  if (above.empty()) return rows;

  const bool has_names = judge_first_row(rows) == FirstRow::names;
  if (sample.width == 1 && !has_names && keeps_blank_rows) return all;
  if (may_be_table(above) || (sample.width == 1 && !has_names))
    throw ParseError(rows[0].begin, 0,
                     fmt::format("a table may start here, but the rows above may be one too; in "
                                 "CsvOptions, leave them out with {{.skip_lines = {}}}, or read "
                                 "them with {{.skip_lines = {}}} and, if need be, `footer_lines`",
                                 file.line_at(rows[0].begin) - 1, file.line_at(all[0].begin) - 1));

  // "name" above "Smith, John" may be a title above a header, or the name of a column of names.
  const auto reads_as_prose = [&](const SampleRow& row) {
    return file.text(row.begin, row.end).find(", ") != std::string::npos;
  };
  if (!is_delimiter_given && sample.delimiter == ',' && !has_names && above.size() == 1 &&
      above[0].cells.size() == 1 && std::ranges::all_of(first_of(rows), reads_as_prose))
    throw ParseError(above[0].begin, 0,
                     "this may be a title, or the name of one column whose texts have commas; say "
                     "which in CsvOptions: {.skip_lines = 1} or {.delimiter = ';'}");
  return rows;
}

}  // namespace onepass::detail::inline data::csv
