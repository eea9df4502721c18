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

namespace detail::inline data {

struct Column;
struct TableAccess;

/// One array for each column. A text column gives its codes.
ONEPASS_API std::vector<const ArrayBase*> arrays_of(const Table& table);
ONEPASS_API std::span<const std::string> names_of(const Table& table);
ONEPASS_API std::string format_table(const Table& table, std::string_view specification);
ONEPASS_API std::string format_text(const Text& column, std::string_view specification);

struct SortOptions {
  bool descending = false;
};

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

  /// The first rows, or with a negative count all but the last.
  [[nodiscard]] Table head(std::int64_t count = 5) const;
  /// The rows for which the condition, an array of bool, holds. A missing one does not.
  [[nodiscard]] Table filter(const Array<>& condition) const;

  /// Rows with equal keys keep their order. Text goes by code point. NaN and missing times come
  /// last, also with `{.descending = true}`.
  [[nodiscard]] Table sort_by(std::string_view name, detail::SortOptions options = {}) const {
    return sort_by(std::vector{std::string(name)}, options);
  }
  /// Later columns break the ties of earlier ones.
  [[nodiscard]] Table sort_by(const std::vector<std::string>& names,
                              detail::SortOptions options = {}) const;
  [[nodiscard]] Table sort_by(std::initializer_list<std::string> names,
                              detail::SortOptions options = {}) const {
    return sort_by(std::vector(names), options);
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
