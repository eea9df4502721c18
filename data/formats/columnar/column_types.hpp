// Gives a column one type, whichever rows of whichever file of a scan are read.
#pragma once

#include <map>
#include <mutex>

#include "data/table/host_columns.hpp"

namespace onepass::detail::inline data::columnar {

/// Whether a null makes the column `float64`.
constexpr bool widens_for_nulls(ColumnType type) {
  return type.kind == ColumnKind::number && is_integral(type.type);
}

/// The types that the files of one scan store, whether or not there are nulls.
class StoredTypes {
 public:
  void add(const std::string& name, ColumnType type);
  /// The type that all widen to. Nothing if no file states one, or if their kinds differ.
  [[nodiscard]] std::optional<ColumnType> common(const std::string& name) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::vector<ColumnType>> types_;
};

/// A column of nulls, of the type that it gets beside values of the type `stored`.
HostColumn null_column(const std::string& name, std::optional<ColumnType> stored,
                       std::int64_t rows);

/// Gives numbers this type, and throws `TypeError` if one would lose digits. Integers and bools
/// that are `float64` only because of nulls, here or in other rows, remember that they are
/// `stored`.
HostColumn conformed(HostColumn column, std::int64_t rows, ColumnType type,
                     std::optional<ColumnType> stored);

}  // namespace onepass::detail::inline data::columnar
