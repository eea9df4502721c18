// Internal access to the columns of a `Table`.
#pragma once

#include <onepass/table.hpp>
#include <optional>

#include "data/table/host_columns.hpp"
#include "frontend/array/nodes.hpp"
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

/// The numbers of some rows.
using Positions = Array<std::int64_t>;

class TextCoder;

struct TableAccess {
  static const Column& find(const Table& table, std::string_view name) { return table.find(name); }
  static Column column_of(const Text& text) {
    return {text.codes_, ColumnKind::text, text.dictionary_};
  }
  static Text text_of(const Column& column) {
    return {column.values.as<std::int32_t>(), column.texts};
  }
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

/// Joins the tables' rows. There must be at least one table, and all must have the same names.
Table concatenate_rows(std::span<const Table> tables);
/// Numbers widen. Throws a `TypeError` about `subject` if kinds differ or digits would be lost.
Column concatenate_columns(std::span<const Column> columns, std::string_view subject);

/// Throws `KeyError` if two names would be the same.
std::vector<std::string> renamed(std::vector<std::string> names, const Renaming& changes);

/// That of the first column.
Target target_of(const Table& table);
/// 0, 1, 2, and so on.
Positions first_positions(std::int64_t count, Target target);
Positions repeated(std::int64_t value, std::int64_t count, Target target);

/// `take` at positions that are known to lie in the table. It keeps the tag.
template <class T>
Array<T> looked_up(const Array<T>& table, const ArrayBase& positions) {
  return {make_lookup(table, positions), tag_of(table)};
}

/// These are lazy, so only the columns that are used move.
Column rows_at(const Column& column, const Positions& rows);
Table rows_at(const Table& table, const Positions& rows);

/// Numbers or times in the order of the column's values. Those of texts are their ranks.
Array<> sort_keys(const Column& column);
/// The texts of the column's dictionary that have these ranks. One outside it gives the empty text.
Column texts_at_ranks(const Column& column, const Array<>& ranks);
/// The codes that the coder has for a column's texts.
Array<> recoded(const Column& column, TextCoder& coder);

/// Whether each value is NaN, a missing time or integer, or the empty text.
Array<bool> missing_in(const Column& column);
/// A column of the same type, with zeros or empty texts.
Column blank_like(const Column& column, std::int64_t rows);

// These throw a `TypeError` about `subject` if an integer would lose digits.
Array<> exactly_as(const Array<>& values, DType type, std::string_view subject);
/// Plain integers become `float64`, and bools conditions.
Column missing_where(const Array<bool>& is_lost, Column column, std::string_view subject);
/// A row of -1 gives a missing value. Integers become `int64` that may be missing, if they can.
Column rows_or_missing(const Column& column, const Positions& rows, std::string_view subject);
/// A row of -1 gives a null, as Arrow has them.
Column rows_or_nulls(const Column& column, const Positions& rows, std::string_view subject);

}  // namespace onepass::detail::inline data
