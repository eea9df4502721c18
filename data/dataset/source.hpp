// The files of one scan.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>

#include "data/formats/table_file.hpp"

namespace onepass::detail::inline data::datasets {

struct Format {
  /// For messages: "scan_csv".
  std::string_view operation;
  /// Whether the files state their types. If not, a column's type is known only once all of its
  /// cells have been read.
  bool states_types = false;
  TableOpener open;
};

struct SourceFile {
  std::string path;
  std::uintmax_t bytes = 0;
  std::shared_ptr<const TableFile> table{};
  /// The column names, sorted. Consecutive files with the same names share one vector.
  std::shared_ptr<const std::vector<std::string>> names{};
};

class Source {
 public:
  Source(const Format& format, const std::vector<std::string>& patterns);
  /// The columns of `whole`, with other rows.
  Source(const Source& whole, std::vector<SourceFile> fewer)
      : operation(whole.operation),
        states_types(whole.states_types),
        files(std::move(fewer)),
        names(whole.names) {}

  /// Throws `KeyError` if some file lacks one of the columns.
  void require(std::span<const std::string> columns) const;

  /// Fills in the types that an earlier traversal has found to hold for all rows.
  void recall_types(std::span<WantedColumn> columns) const;
  void remember_types(std::span<const WantedColumn> columns) const;

  const std::string_view operation;
  const bool states_types;
  std::vector<SourceFile> files;
  /// The column names of all files, in the order in which they first appear.
  std::vector<std::string> names;

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::string, ColumnType> types_;
};

/// Calls `task` for 0 to `count - 1` on all cores, and throws the error of the first that fails.
void for_each_file(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace onepass::detail::inline data::datasets
