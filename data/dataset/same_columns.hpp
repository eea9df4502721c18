#pragma once

#include <algorithm>

#include "data/table/columns.hpp"

namespace onepass::detail::inline data::datasets {

/// Checks that every partition has the column names and types of the first.
class SameColumns {
 public:
  [[nodiscard]] bool has_seen_any() const { return !names_.empty(); }

  /// The table with its columns in the order of the first.
  Table conform(const Table& table) {
    if (names_.empty()) names_ = table.names();
    for (const std::string& name : names_) {
      if (!table.contains(name)) refuse(name);
    }
    if (TableAccess::names(table).size() > names_.size()) {
      for (const std::string& name : TableAccess::names(table)) {
        if (std::ranges::count(names_, name) == 0) refuse(name);
      }
    }
    Table ordered = table.select(names_);
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const ColumnType type = TableAccess::columns(ordered)[i].type();
      if (i == types_.size()) types_.push_back(type);
      if (type == types_[i]) continue;
      raise<TypeError>(R"(Dataset: column "{}" is {} in one partition and {} in another; have )"
                       "map_partitions give it one type",
                       names_[i], name_of(types_[i]), name_of(type));
    }
    return ordered;
  }

 private:
  [[noreturn]] static void refuse(const std::string& name) {
    raise<KeyError>(R"(Dataset: only some partitions have a column "{}"; have map_partitions give )"
                    "the same columns each time",
                    name);
  }

  std::vector<std::string> names_;
  std::vector<ColumnType> types_;
};

}  // namespace onepass::detail::inline data::datasets
