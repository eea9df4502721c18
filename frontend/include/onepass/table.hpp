#pragma once

#include <memory>
#include <onepass/array.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace onepass {

class Table;

namespace detail {
ONEPASS_API std::span<const Array<>> columns_of(const Table& table);
}

/// Named columns of equal length, in the order in which they were first set. Like an array, it is
/// a value that is cheap to copy.
class ONEPASS_API Table {
 public:
  /// Adds the column, or replaces the one of that name.
  void set(std::string_view name, Array<> column);

  Array<> operator[](std::string_view name) const;
  [[nodiscard]] bool contains(std::string_view name) const;

  /// These columns, in this order.
  [[nodiscard]] Table select(const std::vector<std::string>& names) const;
  [[nodiscard]] Table select(std::initializer_list<std::string> names) const {
    return select(std::vector(names));
  }

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::int64_t rows() const;

 private:
  struct Columns;
  friend std::span<const Array<>> detail::columns_of(const Table& table);

  [[nodiscard]] const Columns& columns() const;

  /// Null while there are none. Shared between copies until one is changed.
  std::shared_ptr<Columns> columns_;
};

// Across the columns, for each row. The result has the type that NumPy gives along that axis.
[[nodiscard]] ONEPASS_API Array<> row_sum(const Table& table);
[[nodiscard]] ONEPASS_API Array<> row_mean(const Table& table);
[[nodiscard]] ONEPASS_API Array<> row_min(const Table& table);
[[nodiscard]] ONEPASS_API Array<> row_max(const Table& table);

}  // namespace onepass
