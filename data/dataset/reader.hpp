// Reads the next partition on another thread while this one is worked on.
#pragma once

#include <future>
#include <onepass/table.hpp>

#include "data/dataset/plan.hpp"
#include "data/dataset/schema.hpp"

namespace onepass::detail::inline data::datasets {

class Reader {
 public:
  Reader(const Source& source, Schema& schema, Target target)
      : source_(source), schema_(schema), target_(target) {}

  /// Whether rows are also copied ahead to the target's memory.
  bool uploads = false;

  /// Gives nothing if the schema had to widen. `next`, if any, is expected to be asked for next.
  std::optional<Table> read(const Partition& partition, const Partition* next);
  /// Saves reading it again.
  void put_back(const Partition& partition, Table rows);

 private:
  struct Rows {
    Table table;
    std::vector<bool> blanks{};
    /// The schema has seen them, with the types that it has now.
    bool is_admitted = false;
  };

  void start(const Partition& partition, std::launch when);
  [[nodiscard]] bool is_expecting(const Partition& partition) const;

  const Source& source_;
  Schema& schema_;
  Target target_;
  Partition expected_;
  std::vector<WantedColumn> expected_columns_;
  /// Letting go of it waits for its thread.
  std::future<Rows> ahead_;
};

}  // namespace onepass::detail::inline data::datasets
