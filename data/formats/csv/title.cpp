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

/// Whether more blank lines stand above this row than below it.
bool is_set_off(const OpenSource& file, SampleRows rows, std::size_t row) {
  const auto gap_above = [&](std::size_t i) {
    return file.line_at(rows[i].begin) - file.line_at(rows[i - 1].end - 1);
  };
  return row + 1 < rows.size() && rows[row].begin > rows[row - 1].end &&
         gap_above(row) > gap_above(row + 1);
}

/// Above a single column, only a blank line shows that there is a title.
SampleRows start_of_column(const OpenSource& file, SampleRows rows) {
  return is_set_off(file, rows, 1) && has_words(rows[1].cells[0]) ? rows.subspan(1) : rows;
}

/// The table starts at the first row that names every column.
SampleRows start_of_table(const OpenSource& file, SampleRows rows, std::size_t width) {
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
        (std::all_of(rows.begin(), full, is_title) &&
         (verdict != FirstRow::data || is_set_off(file, rows, full - rows.begin()))))
      return {full, rows.end()};
  }
  while (rows.size() > 1 && is_title(rows[0]) && rows[0].cells.size() < used)
    rows = rows.subspan(1);
  return rows;
}

/// Notes have a value at most, and no two of them have several cells. Three lines or more are a
/// list unless all are phrases. "Date:" and "# " start notes of any shape.
bool may_be_table(SampleRows rows) {
  std::ptrdiff_t values = 0;
  int lines = 0;
  int wide_rows = 0;
  bool has_lone_word = false;
  for (const SampleRow& row : rows) {
    const std::string_view start = row.cells[0].text;
    if (number_in(start)) return true;
    if (start.ends_with(':') || start.starts_with("# ")) continue;
    values += std::ranges::count_if(row.cells, is_value, &Cell::text);
    ++lines;
    wide_rows += row.used > 1 ? 1 : 0;
    has_lone_word = has_lone_word || (row.used == 1 && start.find(' ') == std::string_view::npos);
  }
  return values > 1 || wide_rows > 1 || (lines > 2 && has_lone_word);
}

/// Whether the rows above may be the first of this table, with their last cells blank.
bool may_start_table(SampleRows above, SampleRows rows, bool has_names) {
  const auto is_title = [](const SampleRow& row) { return row.used == 1; };
  const SampleRow& last = above.back();
  if (is_title(last) && last.cells.size() < rows[0].used) return false;
  const bool names_next_row =
      rows.size() > 1 && !is_title(last) && last.used >= rows[1].used &&
      std::ranges::all_of(std::span(last.cells).first(last.used), &Cell::is_filled);
  return names_next_row || !has_names ||
         (words_above_values(rows) == 0 && !std::ranges::all_of(above, is_title));
}

}  // namespace

SampleRows without_title(const OpenSource& file, const Sample& sample, bool is_delimiter_given,
                         bool keeps_blank_rows) {
  const SampleRows all = without_comments(sample);
  const auto two_tables = [&](const SampleRow& second) {
    return ParseError(second.begin, 0,
                      fmt::format("a table may start here, but the rows above may be one too; in "
                                  "CsvOptions, leave them out with {{.skip_lines = {}}}, or read "
                                  "them with {{.skip_lines = {}}} and, if need be, `footer_lines`",
                                  file.line_at(second.begin) - 1, file.line_at(all[0].begin) - 1));
  };
  const SampleRows rows =
      sample.width == 1 ? start_of_column(file, all) : start_of_table(file, all, sample.width);
  // A header below a blank line would make text of all its columns.
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (rows[i].begin > rows[i - 1].end && has_words(rows[i].cells[0]) &&
        std::ranges::none_of(rows[i].cells, is_value, &Cell::text) &&
        words_above_values(rows.subspan(i)) > 0 && is_set_off(file, rows, i))
      throw two_tables(rows[i]);
  }
  const SampleRows above = all.first(all.size() - rows.size());
  if (above.empty()) return rows;

  const bool has_names = judge_first_row(rows) == FirstRow::names;
  if (sample.width == 1 && !has_names && keeps_blank_rows) return all;
  if (may_be_table(above) || (sample.width == 1 && !has_names) ||
      (may_start_table(above, rows, has_names) && !is_set_off(file, all, above.size())))
    throw two_tables(rows[0]);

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
