// Tables and text columns as text for people.
#include <fmt/format.h>

#include <algorithm>

#include "data/table/columns.hpp"
#include "data/table/time_text.hpp"
#include "frontend/array/abridge.hpp"
#include "frontend/array/counted.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/scalar_text.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data {
namespace {

/// The printed width, counted in code points.
std::size_t width_of(const std::string& text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

}  // namespace

std::string shortened(std::string text) {
  constexpr std::size_t most_characters = 40;
  if (width_of(text) <= most_characters) return text;
  text.resize(std::min(text.size(), 4 * most_characters));
  while (width_of(text) > most_characters - 3) text.pop_back();
  return text + "...";
}

std::string cell_text(const Column& column, std::int64_t row, std::string_view specification) {
  const Scalar value = read_element(node_of(column.values), row);
  if (column.kind == ColumnKind::text)
    return shortened(printable((*column.texts)[from_bits<std::int32_t>(value.bits)]));
  if (column.number_tag == Tag::integer && value.bits == to_bits(missing_time)) return "nan";
  if (column.kind == ColumnKind::number)
    return to_text(value, is_integral(value.type) ? "" : specification);
  const auto time = from_bits<std::int64_t>(value.bits);
  if (time == missing_time) return "NaT";
  return column.kind == ColumnKind::time ? time_text(time) : duration_text(time);
}

std::string format_table(const Table& table, std::string_view specification) {
  constexpr std::int64_t most_rows = 20;
  constexpr std::int64_t row_edge = 5;
  constexpr std::size_t most_columns = 20;
  constexpr std::int64_t column_edge = 4;
  const std::vector<std::string> names = table.names();
  const std::span<const Column> columns = TableAccess::columns(table);
  const auto shown_columns =
      shown_positions(std::ssize(columns), columns.size() > most_columns, column_edge);
  const auto shown_rows = shown_positions(table.rows(), table.rows() > most_rows, row_edge);
  std::vector<Array<>> needed;
  for (const std::int64_t column : shown_columns) {
    if (column != gap) needed.push_back(columns[column].values);
  }
  eval(needed);

  std::vector<std::string> lines(columns.empty() ? 0 : shown_rows.size() + 1);
  for (const std::int64_t column : shown_columns) {
    std::vector<std::string> cells{column == gap ? "..." : printable(names[column])};
    for (const std::int64_t row : shown_rows) {
      cells.push_back(column == gap || row == gap ? "..."
                                                  : cell_text(columns[column], row, specification));
    }
    const std::size_t width = width_of(std::ranges::max(cells, {}, width_of));
    for (std::size_t i = 0; i < cells.size(); ++i)
      lines[i] += fmt::format("{:>{}}", cells[i], width + (column == 0 ? 0 : 2));
  }
  lines.push_back(
      fmt::format("[{}, {}]", counted(table.rows(), "row"), counted(columns.size(), "column")));
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string format_text(const Text& column, std::string_view specification) {
  constexpr std::int64_t most_shown_whole = 100;
  constexpr std::int64_t edge = 3;
  std::vector<std::string> cells;
  for (const std::int64_t row :
       shown_positions(column.size(), column.size() > most_shown_whole, edge)) {
    cells.push_back(row == gap ? "..."
                               : '"' + format_with(specification, printable(column.at(row))) + '"');
  }
  return fmt::format("[{}]", fmt::join(cells, ", "));
}

}  // namespace onepass::detail::inline data
