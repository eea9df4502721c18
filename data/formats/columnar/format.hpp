// What a library of its own gives to add a format that stores columns in row groups. The rows cross
// as Arrow's C structs. Names, types, partitions, filters, limits and threads stay on this side.
#pragma once

#include <functional>
#include <memory>
#include <onepass/dataset.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

struct ArrowArray;
struct ArrowArrayStream;
struct ArrowSchema;

namespace onepass::detail::inline data::columnar {

/// What a file declares of one column in one row group.
struct ColumnChunk {
  std::int64_t uncompressed_bytes = 0;
  std::optional<std::int64_t> nulls{};
};

/// `count` rows of these row groups, after the first `skip` of the first group.
struct RowRange {
  std::vector<int> groups{};
  std::int64_t skip = 0;
  std::int64_t count = 0;
};

/// An open file. Its errors need not name the file. Only columns that a table can hold are asked
/// about.
class Reader {
 public:
  /// Gives a stream with one column. Any number of threads may call it at once, each for another.
  using Decoder = std::function<void(std::size_t column, ArrowArrayStream*)>;

  virtual ~Reader() = default;

  virtual void export_schema(ArrowSchema* schema) const = 0;
  /// Whether the column is an index that is read only if it is named.
  [[nodiscard]] virtual bool only_counts_rows(std::size_t column) const = 0;
  [[nodiscard]] virtual const std::vector<std::int64_t>& group_rows() const = 0;
  [[nodiscard]] virtual ColumnChunk chunk(int group, std::size_t column) const = 0;
  /// Reads the column if the file does not say.
  [[nodiscard]] virtual bool has_nulls(std::size_t column) const = 0;
  /// Exports the columns `min` and `max`, which bound all values but nulls and NaN. Gives the row
  /// group of each of their rows, which are those for which the file has such bounds.
  virtual std::vector<int> export_bounds(std::size_t column, ArrowArrayStream* bounds) const = 0;
  /// It starts no thread, and must not outlive the reader.
  [[nodiscard]] virtual Decoder decoder(const RowRange& rows,
                                        std::span<const std::size_t> columns) const = 0;
};

/// `memory` is what the process may have in all. It is the same in each call.
using OpenReader = std::unique_ptr<Reader> (*)(const std::string& path, std::int64_t memory);

class Writer {
 public:
  virtual ~Writer() = default;

  /// Takes both structs over. Each batch has the types of the first, but for the zones of times.
  virtual void write(ArrowSchema* schema, ArrowArray* batch, int threads) = 0;
  virtual void close() = 0;
};

struct Output {
  /// Throws `IoError`.
  std::function<void(std::string_view)> write;
  /// About how many bytes of rows the writer may hold.
  std::int64_t memory = 0;
};

using OpenWriter = std::function<std::unique_ptr<Writer>(Output)>;

struct Query {
  /// For messages: "scan_parquet".
  std::string_view operation;
  OpenReader open;
  /// Empty for all.
  std::vector<std::string> columns;
  std::vector<std::string> exclude;
  /// Empty for all rows.
  std::string filter;
};

ONEPASS_API Table read_table(const std::string& path, const Query& query);
/// `query.operation` must outlive the dataset.
ONEPASS_API Dataset scan_dataset(const std::vector<std::string>& paths, const Query& query);
ONEPASS_API void write_table(const std::string& path, const Table& table, const OpenWriter& open);
ONEPASS_API void write_dataset(const std::string& path, const Dataset& dataset,
                               std::string_view operation, const OpenWriter& open);

}  // namespace onepass::detail::inline data::columnar
