// Tables and datasets in Parquet files. Link to `onepass::parquet`.
#pragma once

#include <cstdint>
#include <onepass/dataset.hpp>
#include <onepass/table.hpp>
#include <optional>
#include <string>
#include <vector>

namespace onepass {

struct ParquetOptions {
  /// The columns to read, in this order. Empty for all.
  std::vector<std::string> columns{};
  /// Columns to leave out, if the file has them.
  std::vector<std::string> exclude{};
  /// A formula for the rows to keep, which may use any column of the file. Row groups that their
  /// statistics rule out are not read. Empty for all rows.
  std::string filter{};
};

struct ParquetWriteOptions {
  /// "snappy", "zstd", "gzip", "brotli", "lz4" or "none".
  std::string compression = "snappy";
  /// In the codec's own range. Unset for its default.
  std::optional<int> compression_level{};
  /// The most rows in a row group. Smaller groups let a filter skip more.
  std::int64_t row_group_rows = 1 << 20;
};

[[nodiscard]] ONEPASS_API Table read_parquet(const std::string& path,
                                             const ParquetOptions& options = {});

// Each takes a path, a pattern or a list of those, as `scan_csv` does, and reads the files'
// footers.
[[nodiscard]] ONEPASS_API Dataset scan_parquet(const std::vector<std::string>& paths,
                                               const ParquetOptions& options = {});
[[nodiscard]] inline Dataset scan_parquet(const std::string& path,
                                          const ParquetOptions& options = {}) {
  return scan_parquet(std::vector{path}, options);
}
[[nodiscard]] inline Dataset scan_parquet(std::initializer_list<std::string> paths,
                                          const ParquetOptions& options = {}) {
  return scan_parquet(std::vector(paths), options);
}

// The file gets its name only when it is complete.
ONEPASS_API void write_parquet(const std::string& path, const Table& table,
                               const ParquetWriteOptions& options = {});
ONEPASS_API void write_parquet(const std::string& path, const Dataset& dataset,
                               const ParquetWriteOptions& options = {});

}  // namespace onepass
