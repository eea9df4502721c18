// A run: the computing of one result from a pipeline with stages, in any number of traversals.
#pragma once

#include "data/dataset/pipeline.hpp"
#include "data/dataset/ranks.hpp"
#include "data/dataset/spill.hpp"
#include "runtime/device/pool_limit.hpp"

namespace onepass::detail::inline data::datasets {

/// The ranks divide up the files and the steps before the first stage. All of them then get those
/// rows, and do the rest alike.
class Run {
 public:
  /// The settings of this pipeline apply to all that it takes rows from. Unless `resolves_types`,
  /// a stream may throw `TypesWidened`.
  Run(Pipeline settings, bool resolves_types);

  /// The pipeline's result, with at least the columns that are needed. No table is without rows
  /// unless it is the only one, and all are evaluated.
  Stream rows(Pipeline pipeline, Needed needed);

  /// What `make` gives, which is called once in a run for each `key`. So a stage that is read
  /// again does not repeat its earlier pass.
  std::shared_ptr<const Spill> remembered(const std::shared_ptr<const void>& key,
                                          FunctionRef<Stream()> make);

  /// The size of a table that a stage works on. A merge holds about five of them, and feeds the
  /// next stage.
  [[nodiscard]] std::int64_t piece_bytes() const { return settings_.memory_budget / 24; }
  [[nodiscard]] Target target() const { return settings_.target; }
  [[nodiscard]] Ranks& ranks() { return ranks_; }

 private:
  Stream from_files(Pipeline pipeline);
  Stream from_stage(Pipeline pipeline, Needed needed);

  const Pipeline settings_;
  const bool resolves_types_;
  const PoolLimit pool_limit_;
  Ranks ranks_;
  std::map<std::shared_ptr<const void>, std::shared_ptr<const Spill>> remembered_;
};

/// Calls `work` on all ranks, and once more if the columns' types turn out to be wider than it was
/// given. `resolves_types` rules that out. A failure on one rank is thrown on all.
void perform(const Pipeline& settings, bool resolves_types, FunctionRef<void(Run&)> work);

/// A key for `Run::remembered`.
inline std::shared_ptr<const void> new_key() { return std::make_shared<char>(); }

Stream just(Table table);
Table collected(Stream rows);
/// Calls `change` on each table.
Stream mapped(Stream rows, std::function<Table(const Table&)> change);

}  // namespace onepass::detail::inline data::datasets
