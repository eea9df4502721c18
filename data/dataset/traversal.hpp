// A traversal: one reading of a scan's files, for any number of datasets that stem from that scan.
#pragma once

#include "data/dataset/pipeline.hpp"
#include "data/dataset/reader.hpp"
#include "runtime/device/pool_limit.hpp"

namespace onepass::detail::inline data::datasets {

/// Receives the results of a traversal. All ranks get the same calls, apart from `take`.
class Consumer {
 public:
  virtual ~Consumer() = default;

  /// Discards any results so far. Called whenever the traversal starts or restarts.
  virtual void start() = 0;
  /// Receives each pipeline's lazy result for one of this rank's partitions.
  virtual void take(std::size_t partition, std::span<const Table> results) = 0;
  /// Called for every partition in order, after its owner has called `take` for it.
  virtual void merge(std::size_t partition, int owner) = 0;
};

/// The rows so far have had types that are too narrow, so the work on them must start again.
struct TypesWidened {};

/// All ranks construct a traversal and call its functions together, except those marked as local.
class Traversal {
 public:
  enum class Purpose : std::uint8_t { aggregates, rows };

  /// The pipelines have one source, and the settings of the first apply to all. `title` describes
  /// the work; if it differs between ranks, this throws.
  Traversal(std::vector<Pipeline> pipelines, Purpose purpose, std::string_view title);
  Traversal(const Traversal&) = delete;
  Traversal& operator=(const Traversal&) = delete;

  /// Feeds all partitions to `consumer`, and restarts whenever a column's type widens.
  void run(Consumer& consumer);
  /// Gives every rank all rows of the one pipeline. If a type widens, it finds the final types and
  /// throws `TypesWidened`.
  Stream stream();
  /// Finds the columns' final types, so that no restart is needed. This may read all the files.
  void resolve_types();

  /// Local. Each pipeline's result for this rank's partition number `own_index`, or nothing if the
  /// types have widened. The user's functions are not called on tables without rows.
  std::optional<std::vector<Table>> compute(std::size_t own_index);
  /// The number of partitions that this rank owns.
  [[nodiscard]] std::size_t own_count() const { return own_.size(); }
  /// Local. One pipeline's result for the first partition, calling the user's functions even on
  /// tables without rows. This gives the columns of a dataset that turned out to have no rows.
  Table compute_first_partition(std::size_t pipeline);
  /// Local. Reports progress after `done` of this rank's partitions.
  void report_own(std::size_t done, bool finds_types = false) const;

  [[nodiscard]] Ranks& ranks() { return ranks_; }

 private:
  void check_ranks_agree(std::string_view title);
  void plan(Purpose purpose);
  /// `growth_of` the first partition that has rows, or 1 if all partitions are tiny beside the
  /// budget.
  double measure_growth();
  /// Throws if a function of the user gives other values because a file is cut.
  void check_functions();
  /// One attempt at `run`. If the types widen, it stops and gives the number of partitions done.
  std::optional<std::size_t> try_once(Consumer& consumer);
  std::optional<Table> read(std::size_t own_index);
  void report(std::size_t partitions_done, bool finds_types) const;

  const std::vector<Pipeline> pipelines_;
  const Pipeline& settings_;
  const PoolLimit pool_limit_;
  Ranks ranks_;
  Schema schema_;
  Reader reader_;
  std::vector<Partition> partitions_;
  /// Element `i` is the total bytes of the first `i` partitions.
  std::vector<std::int64_t> bytes_before_;
  /// The indices in `partitions_` of this rank's partitions.
  std::vector<std::size_t> own_;
};

}  // namespace onepass::detail::inline data::datasets
