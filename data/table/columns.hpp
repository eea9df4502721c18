// What lies behind a table, for the library's own use.
#pragma once

#include <onepass/table.hpp>

#include "data/table/host_columns.hpp"
#include "runtime/support/printable.hpp"

namespace onepass::detail::inline data {

struct Column {
  Array<> values;
  ColumnKind kind = ColumnKind::number;
  std::shared_ptr<const Dictionary> texts{};

  [[nodiscard]] ColumnType type() const { return {kind, values.dtype()}; }
};

struct TableAccess {
  static std::span<const Column> columns(const Table& table);
  static std::span<const std::string> names(const Table& table);
  static void set(Table& table, std::string_view name, Column column) {
    table.set_column(name, std::move(column));
  }
};

/// "text", "time", or the name of the element type.
std::string_view name_of(ColumnType type);

/// Cuts a long text, at the start of a character.
std::string shortened(std::string text);

/// One cell of an evaluated column, to be shown to people.
std::string cell_text(const Column& column, std::int64_t row, std::string_view specification = "");

/// Takes the memory over without a copy.
Table table_of(HostColumns columns, Target target = default_target());

/// Evaluates the columns together. Those that are dense and on the host are not copied.
HostColumns host_columns(const Table& table);

/// One after another. They have the same names and kinds, and there is at least one.
Table concatenate_rows(std::span<const Table> tables);

}  // namespace onepass::detail::inline data
