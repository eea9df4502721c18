// What a dataset needs of a file format.
#pragma once

#include <optional>
#include <span>

#include "data/table/host_columns.hpp"

namespace onepass::detail::inline data {

/// Some whole rows. What the numbers count, bytes or rows, is up to the format.
struct FilePart {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  /// About how much of the file it is.
  std::int64_t bytes = 0;
};

struct WantedColumn {
  std::string name;
  /// The column gets this type if its values fit that, and otherwise the one that they need. A
  /// number comes as the text in the file if text is wanted.
  std::optional<ColumnType> type{};
};

/// Holds little memory and no open descriptor, so there may be very many. Any number of threads may
/// use it at once.
class TableFile {
 public:
  virtual ~TableFile() = default;

  [[nodiscard]] virtual std::vector<std::string> names() const = 0;
  /// All rows in order, in at least one part. Reading these columns of one part takes at most
  /// about `memory` bytes, the result included.
  [[nodiscard]] virtual std::vector<FilePart> parts(std::span<const WantedColumn> columns,
                                                    std::int64_t memory) const = 0;
  /// The columns come in the order asked for. It may use all cores.
  [[nodiscard]] virtual HostColumns read(const FilePart& part,
                                         std::span<const WantedColumn> columns) const = 0;
};

/// Writes a file piece by piece. Until `commit`, a file of that name is as it was.
class TableWriter {
 public:
  virtual ~TableWriter() = default;

  /// Each piece has the names and types of the first. There is at least one.
  virtual void append(const HostColumns& rows) = 0;
  virtual void commit() = 0;
};

}  // namespace onepass::detail::inline data
