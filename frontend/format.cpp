#include <fmt/format.h>

#include <algorithm>
#include <onepass/eval.hpp>
#include <onepass/format.hpp>

#include "frontend/columns.hpp"
#include "frontend/counted.hpp"
#include "frontend/nodes.hpp"
#include "frontend/scalar_text.hpp"
#include "runtime/evaluate.hpp"
#include "runtime/io/time_text.hpp"
#include "runtime/io/utf8.hpp"

namespace onepass::detail {
namespace {

constexpr std::int64_t gap = -1;

/// All positions, or `edge` of them from each end with a gap between.
std::vector<std::int64_t> shown_positions(std::int64_t extent, bool abridges, std::int64_t edge) {
  std::vector<std::int64_t> positions;
  for (std::int64_t position = 0; position < extent; ++position) {
    if (abridges && position == edge && extent > 2 * edge) {
      positions.push_back(gap);
      position = extent - edge;
    }
    positions.push_back(position);
  }
  return positions;
}

void append_axis(std::string& text, const Node& node, std::size_t axis, std::int64_t first,
                 std::string_view specification) {
  constexpr std::int64_t most_shown_whole = 1000;
  constexpr std::int64_t edge = 3;
  const std::size_t rank = node.shape.size();
  if (axis == rank) {
    text += to_text(read_element(node, first), specification);
    return;
  }
  const std::string separator = fmt::format(",{}{}", std::string(rank - axis - 1, '\n'),
                                            std::string(axis + 1 == rank ? 1 : axis + 1, ' '));
  text += '[';
  for (const std::int64_t position :
       shown_positions(node.shape[axis], element_count(node.shape) > most_shown_whole, edge)) {
    if (position != 0) text += separator;
    if (position == gap) {
      text += "...";
    } else {
      append_axis(text, node, axis + 1, first + position * row_major_strides(node.shape)[axis],
                  specification);
    }
  }
  text += ']';
}

/// In UTF-8 code points.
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
  if (column.kind == ColumnKind::number)
    return to_text(value, is_integral(value.type) ? "" : specification);
  const auto time = from_bits<std::int64_t>(value.bits);
  return time == missing_time ? "NaT" : time_text(time);
}

std::string to_text(const ArrayBase& array, std::string_view specification) {
  Node& node = node_of(array);
  if (array.size() == 0) return "[]";
  evaluate(node);
  std::string text;
  append_axis(text, node, 0, 0, specification);
  return text;
}

std::string to_text(const Table& table, std::string_view specification) {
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

std::string to_text(const Text& column, std::string_view specification) {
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

std::string to_text(const Shape& shape, std::string_view specification) {
  return format_with(specification, to_string(shape));
}
std::string to_text(DType type, std::string_view specification) {
  return format_with(specification, name_of(type));
}
std::string to_text(Target target, std::string_view specification) {
  return format_with(specification, to_string(target));
}

}  // namespace onepass::detail
