// Internal access to the columns of a `Table`.
#pragma once

#include <onepass/table.hpp>
#include <optional>

#include "data/table/host_columns.hpp"
#include "runtime/support/printable.hpp"

namespace onepass::detail::inline data {

/// What a column remembers of where it came from, beside its values.
struct ColumnOrigin {
  /// The rows that were null in Arrow. Their values are NaN or the empty text, as others may be.
  std::optional<Array<>> nulls{};
  /// The name of a timestamp's zone, which is empty if it had none. The values are in UTC anyway.
  std::optional<std::string> zone{};
  /// The type of integers that are in `float64` only because some were null.
  std::optional<DType> integers{};
};

struct Column {
  /// These have no tag.
  Array<> values;
  ColumnKind kind = ColumnKind::number;
  /// For a text column, the dictionary that `values` indexes. Otherwise null.
  std::shared_ptr<const Dictionary> texts{};
  /// Null for most columns.
  std::shared_ptr<const ColumnOrigin> origin{};
  /// `integer` or `condition` for numbers that may be missing in that way. Otherwise `none`.
  Tag number_tag = Tag::none;

  /// A column of the kind that the array's tag says.
  static Column of(Array<> array);

  [[nodiscard]] ColumnType type() const { return {kind, values.dtype()}; }
  [[nodiscard]] Tag tag() const;
  /// The values, with the tag that says what they are.
  [[nodiscard]] Array<> tagged() const { return with_tag(values, tag()); }
  /// The same column with other rows, or in another place. `move` gets each array of the rows.
  [[nodiscard]] Column moved(FunctionRef<Array<>(const Array<>&)> move) const;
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
