// Reads partitions, and prefetches the next on another thread while the current one is processed.
#pragma once

#include <future>
#include <onepass/table.hpp>

#include "data/dataset/partitioning.hpp"
#include "data/dataset/schema.hpp"

namespace onepass::detail::inline data::datasets {

class Reader {
 public:
  Reader(const Source& source, Schema& schema, Target target)
      : source_(source), schema_(schema), target_(target) {}

  /// Whether reading also uploads the rows to the target's memory.
  bool uploads = false;

  /// Reads `partition` and starts to prefetch `next`, if any. Gives nothing if the schema had to
  /// widen.
  std::optional<Table> read(const Partition& partition, const Partition* next);
  /// Keeps rows that `read` gave, so that the next `read` of that partition does not read the file.
  void put_back(const Partition& partition, Table rows);

 private:
  struct Rows {
    Table table;
    /// Each column's `HostColumn::is_blank`.
    std::vector<bool> blanks{};
    /// Whether `Schema::admit` has already accepted these rows with its current types.
    bool is_admitted = false;
  };

  void start(const Partition& partition, std::launch when);
  [[nodiscard]] bool is_expecting(const Partition& partition) const;

  const Source& source_;
  Schema& schema_;
  Target target_;
  Partition expected_;
  std::vector<WantedColumn> expected_columns_;
  /// The rows of `expected_`. Destroying or replacing the future waits for its thread.
  std::future<Rows> ahead_;
};

}  // namespace onepass::detail::inline data::datasets
