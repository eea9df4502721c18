// What a dataset needs of a file format.
#pragma once

#include <filesystem>
#include <functional>
#include <onepass/detail/op.hpp>
#include <optional>
#include <span>

#include "data/table/host_columns.hpp"

namespace onepass::detail::inline data {

/// A range of whole rows. The format decides whether `begin` and `end` count bytes or rows.
struct FilePartition {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  /// About how many bytes of the file the part covers.
  std::int64_t bytes = 0;
};

struct WantedColumn {
  std::string name;
  /// The column gets this type if its values fit, and otherwise the type that they need. If text is
  /// wanted, a number comes as its text in the file.
  std::optional<ColumnType> type{};
};

/// A comparison of a column with a constant, which holds for every row that a filter keeps.
struct Conjunct {
  /// Its type is the one in which the filter sees it.
  WantedColumn column;
  /// The column is on the left.
  Op op = Op::equal;
  /// Formulas without columns. There is one, except that `equal` has all the items of an `in`.
  std::vector<std::string> constants{};
};

/// A file that holds a table. It keeps little memory and no open descriptor, so a scan may have
/// very many. Any number of threads may use it at once.
class TableFile {
 public:
  virtual ~TableFile() = default;

  [[nodiscard]] virtual std::vector<std::string> names() const = 0;
  /// Whether the file has this index, but leaves it out because it only counts the rows.
  [[nodiscard]] virtual bool leaves_out_index(const std::string& /*name*/) const { return false; }
  /// False for a column that is listed, but throws when it is read.
  [[nodiscard]] virtual bool can_read(const std::string& /*name*/) const { return true; }
  /// The same file, less the rows for which its statistics rule out a conjunct, or null if it can
  /// skip none. The columns keep their types, and the rows that are left must still be filtered.
  [[nodiscard]] virtual std::shared_ptr<const TableFile> pruned(
      std::span<const Conjunct> /*conjuncts*/) const {
    return nullptr;
  }
  /// All rows in order, in at least one part. Reading these columns of one part takes at most
  /// about `memory` bytes, the result included.
  [[nodiscard]] virtual std::vector<FilePartition> partitions(std::span<const WantedColumn> columns,
                                                              std::int64_t memory) const = 0;
  /// The columns come in the order asked for. It may use all cores.
  [[nodiscard]] virtual HostColumns read(const FilePartition& part,
                                         std::span<const WantedColumn> columns) const = 0;
};

/// Opens the file that has this place in a scan. Any number of threads may call it at once.
using TableOpener = std::function<std::shared_ptr<const TableFile>(const std::filesystem::path&,
                                                                   std::size_t place)>;

/// Writes a file piece by piece. Until `commit`, an existing file of that name is unchanged.
class TableWriter {
 public:
  virtual ~TableWriter() = default;

  /// Each piece has the names and types of the first. There is at least one.
  virtual void append(const HostColumns& rows) = 0;
  virtual void commit() = 0;
};

}  // namespace onepass::detail::inline data
