// Internal access to the columns of a `Table`.
#pragma once

#include <onepass/table.hpp>

#include "data/table/host_columns.hpp"
#include "runtime/support/printable.hpp"

namespace onepass::detail::inline data {

struct Column {
  Array<> values;
  ColumnKind kind = ColumnKind::number;
  /// For a text column, the dictionary that `values` indexes. Otherwise null.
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

/// "text", "time", "duration", or the name of the element type.
std::string_view name_of(ColumnType type);

/// Cuts a long text, at the start of a character.
std::string shortened(std::string text);

/// One cell of an evaluated column, to be shown to people.
std::string cell_text(const Column& column, std::int64_t row, std::string_view specification = "");

/// Makes a table that takes over the columns' memory without a copy.
Table table_of(HostColumns columns, Target target = default_target());

/// Evaluates the columns together. Dense columns on the host are not copied.
HostColumns host_columns(const Table& table);

/// Joins the tables' rows. There must be at least one table, and all must have the same names and
/// kinds.
Table concatenate_rows(std::span<const Table> tables);

}  // namespace onepass::detail::inline data
