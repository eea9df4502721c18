#pragma once

#include <memory>
#include <onepass/array.hpp>
#include <onepass/column_kind.hpp>
#include <onepass/eval.hpp>
#include <onepass/format.hpp>
#include <onepass/text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace onepass {

class Table;

enum class Join : std::uint8_t {
  /// Each pair of rows with equal keys.
  inner,
  /// Those, and the left rows that have no match.
  left,
  /// Those, and then the right rows that have none.
  outer,
  /// The left rows that have a match, or that have none. They get no further columns.
  semi,
  anti,
  /// Each left row with the right row whose last key is the latest that is not after its own, or
  /// the earliest that is not before it. The other keys must be equal.
  asof,
  asof_forward,
};

namespace detail::inline data {

struct Column;
class GroupedTable;

/// One array for each column. A text column gives its codes.
ONEPASS_API std::vector<const ArrayBase*> arrays_of(const Table& table);
ONEPASS_API std::span<const std::string> names_of(const Table& table);
ONEPASS_API std::string format_table(const Table& table, std::string_view specification);
ONEPASS_API std::string format_text(const Text& column, std::string_view specification);

/// One direction for all keys, or one for each.
struct Directions {
  Directions(bool for_all = false) : are_descending{for_all} {}
  Directions(std::initializer_list<bool> each) : are_descending(each) {}
  Directions(std::vector<bool> each) : are_descending(std::move(each)) {}

  /// Throws unless it suits so many keys.
  [[nodiscard]] ONEPASS_API std::vector<bool> for_keys(std::size_t count) const;

  std::vector<bool> are_descending;
};

struct SortOptions {
  Directions descending{false};
};

struct JoinOptions {
  Join how = Join::inner;
  /// The names of the keys in the right table, if they differ.
  std::vector<std::string> right_keys{};
  /// For a right column whose name the left table has.
  std::string suffix = "_right";
};

struct DuplicatesOptions {
  bool keep_last = false;
};

/// Pairs of a new column's name and its formula.
using NamedFormulas = std::vector<std::pair<std::string, std::string>>;
/// Pairs of an old name and a new one.
using Renaming = std::vector<std::pair<std::string, std::string>>;

}  // namespace detail::inline data

template <>
struct detail::NamedArrays<Table> {
  static auto arrays(const Table& table) { return arrays_of(table); }
  static auto names(const Table& table) { return names_of(table); }
};

/// Named columns of equal length, in the order in which they were first set. Like an array, it is
/// a value that is cheap to copy.
class ONEPASS_API Table {
 public:
  Table() = default;
  Table(const Table&) = default;
  Table(Table&&) noexcept = default;
  /// Assigning a table assigns each column to the one of its name, so an update that reads borrowed
  /// memory runs at once.
  Table& operator=(const Table& other);
  Table& operator=(Table&& other) noexcept;
  ~Table() = default;

  /// Adds the column, or replaces the one of that name. Times and durations that came from a table
  /// stay so, and missing values stay missing.
  void set(std::string_view name, Array<> column);
  void set(std::string_view name, const Text& column);
  /// The same for times, in nanoseconds since 1970.
  void set_time(std::string_view name, Array<std::int64_t> column);
  template <std::same_as<Array<>> Untyped>
  void set_time(std::string_view name, const Untyped& column) {
    set_time(name, column.template as<std::int64_t>());
  }
  /// The same for durations, in nanoseconds.
  void set_duration(std::string_view name, Array<std::int64_t> column);
  template <std::same_as<Array<>> Untyped>
  void set_duration(std::string_view name, const Untyped& column) {
    set_duration(name, column.template as<std::int64_t>());
  }

  /// A column of numbers, times or durations.
  Array<> operator[](std::string_view name) const;
  [[nodiscard]] Text text(std::string_view name) const;
  [[nodiscard]] ColumnKind kind(std::string_view name) const;
  [[nodiscard]] bool contains(std::string_view name) const;

  /// These columns, in this order.
  [[nodiscard]] Table select(const std::vector<std::string>& names) const;
  [[nodiscard]] Table select(std::initializer_list<std::string> names) const {
    return select(std::vector(names));
  }

  /// All columns but these.
  [[nodiscard]] Table drop(const std::vector<std::string>& names) const;
  [[nodiscard]] Table drop(std::initializer_list<std::string> names) const {
    return drop(std::vector(names));
  }
  /// All names change at once, so two may be swapped.
  [[nodiscard]] Table rename(const detail::Renaming& changes) const;

  /// The table with a column that holds the formula's value for each row. It replaces one of that
  /// name.
  [[nodiscard]] Table with_column(std::string_view name, std::string_view formula) const;

  /// The first rows, or with a negative count all but the last.
  [[nodiscard]] Table head(std::int64_t count = 5) const;
  /// The last rows, or with a negative count all but the first.
  [[nodiscard]] Table tail(std::int64_t count = 5) const;
  /// The rows for which the condition, an array of bool, holds. A missing one does not.
  [[nodiscard]] Table filter(const Array<>& condition) const;
  [[nodiscard]] Table filter(std::string_view formula) const;
  /// The first of the rows with equal keys, in their own order. Without keys, all columns count.
  [[nodiscard]] Table drop_duplicates(const std::vector<std::string>& keys = {},
                                      detail::DuplicatesOptions options = {}) const;
  [[nodiscard]] Table drop_duplicates(std::initializer_list<std::string> keys,
                                      detail::DuplicatesOptions options = {}) const {
    return drop_duplicates(std::vector(keys), options);
  }

  /// Rows with equal keys keep their order. Text goes by code point. NaN and missing times come
  /// last, also with `{.descending = true}`.
  [[nodiscard]] Table sort_by(std::string_view name,
                              const detail::SortOptions& options = {}) const {
    return sort_by(std::vector{std::string(name)}, options);
  }
  /// Later columns break the ties of earlier ones.
  [[nodiscard]] Table sort_by(const std::vector<std::string>& names,
                              const detail::SortOptions& options = {}) const;
  [[nodiscard]] Table sort_by(std::initializer_list<std::string> names,
                              const detail::SortOptions& options = {}) const {
    return sort_by(std::vector(names), options);
  }

  /// The rows in groups of equal keys. A missing key is a group of its own.
  [[nodiscard]] detail::GroupedTable group_by(const std::vector<std::string>& keys) const;
  [[nodiscard]] detail::GroupedTable group_by(std::initializer_list<std::string> keys) const;
  [[nodiscard]] detail::GroupedTable group_by(std::string_view key) const;
  /// One row, with a column for each formula of reductions.
  [[nodiscard]] Table aggregate(const detail::NamedFormulas& formulas) const;
  /// A row of statistics for each column of real numbers.
  [[nodiscard]] Table describe() const;

  /// This table's columns and then those of `right`, in the order of this table's rows. A missing
  /// key matches nothing.
  [[nodiscard]] Table join(const Table& right, const std::vector<std::string>& keys,
                           const detail::JoinOptions& options = {}) const;
  [[nodiscard]] Table join(const Table& right, std::initializer_list<std::string> keys,
                           const detail::JoinOptions& options = {}) const {
    return join(right, std::vector(keys), options);
  }

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::int64_t rows() const;

 private:
  struct Columns;
  friend struct detail::TableAccess;

  [[nodiscard]] const Columns& columns() const;
  [[nodiscard]] const detail::Column& find(std::string_view name) const;
  void set_column(std::string_view name, detail::Column column);
  template <class Settle>
  void settle_updates(const Table& next, Settle settle) const;

  /// Null while there are no columns. Shared between copies of the table until one is changed.
  std::shared_ptr<Columns> columns_;
};

namespace detail::inline data {

/// A table and the keys of its groups.
class ONEPASS_API GroupedTable {
 public:
  GroupedTable(Table table, std::vector<std::string> keys)
      : table_(std::move(table)), keys_(std::move(keys)) {}

  /// A row for each group, in the order of the keys: the keys, and each formula of reductions.
  [[nodiscard]] Table aggregate(const NamedFormulas& formulas) const;
  /// As for a table, but reductions, scans and windows stay within each group.
  [[nodiscard]] Table with_column(std::string_view name, std::string_view formula) const;
  [[nodiscard]] Table filter(std::string_view formula) const;

 private:
  Table table_;
  std::vector<std::string> keys_;
};

}  // namespace detail::inline data

/// The rows of each table in turn. Columns go by their names, and numbers widen.
[[nodiscard]] ONEPASS_API Table concatenate(const std::vector<Table>& tables);

// Across the columns, for each row. The result has the type that NumPy gives along that axis.
[[nodiscard]] ONEPASS_API Array<> row_sum(const Table& table);
[[nodiscard]] ONEPASS_API Array<> row_mean(const Table& table);
[[nodiscard]] ONEPASS_API Array<> row_min(const Table& table);
[[nodiscard]] ONEPASS_API Array<> row_max(const Table& table);

inline std::ostream& operator<<(std::ostream& out, const Table& table) {
  return out << detail::format_table(table, "");
}

inline std::ostream& operator<<(std::ostream& out, const Text& column) {
  return out << detail::format_text(column, "");
}

}  // namespace onepass

template <>
struct fmt::formatter<onepass::Text>
    : onepass::detail::Formatter<onepass::Text, onepass::detail::format_text> {};
template <>
struct fmt::formatter<onepass::Table>
    : onepass::detail::Formatter<onepass::Table, onepass::detail::format_table> {};
