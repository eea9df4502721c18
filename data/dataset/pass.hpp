// One walk through a scan's files, for any number of datasets that stem from it.
#pragma once

#include "data/dataset/reader.hpp"
#include "data/dataset/recipe.hpp"
#include "runtime/device/pool_limit.hpp"

namespace onepass::detail::inline data::datasets {

/// What a pass is for. All ranks get the same calls, apart from `take`.
class Consumer {
 public:
  virtual ~Consumer() = default;

  /// Forgets all so far, if there is anything.
  virtual void start() = 0;
  /// For each recipe, its pending rows of one of this rank's partitions.
  virtual void take(std::size_t partition, std::span<const Table> results) = 0;
  /// Comes in the order of the partitions, after the owner has taken it.
  virtual void merge(std::size_t partition, int owner) = 0;
};

/// All ranks make it, and call the functions that do not say otherwise.
class Pass {
 public:
  enum class Purpose : std::uint8_t { aggregates, rows };

  /// The recipes have one source, and the first one's settings hold. Ranks that differ in `title`
  /// are refused.
  Pass(std::vector<Recipe> recipes, Purpose purpose, std::string_view title);
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;

  /// Starts again whenever the types widen.
  void run(Consumer& consumer);
  /// Makes sure that they will not, which may take a pass of its own.
  void settle_types();

  /// For one rank: the results of the `turn`th of its own partitions, or nothing if the types have
  /// widened. Functions are spared tables without rows.
  std::optional<std::vector<Table>> compute(std::size_t turn);
  [[nodiscard]] std::size_t turns() const { return own_.size(); }
  /// For one rank: the results of the first partition, with no function spared. It tells the
  /// columns of a dataset that turned out to have no rows.
  Table compute_regardless(std::size_t recipe);
  /// For one rank: tells how far it is after so many turns.
  void report_turns(std::size_t turns, bool finds_types = false) const;

  [[nodiscard]] Ranks& ranks() { return ranks_; }

 private:
  void check_ranks_agree(std::string_view title);
  void plan(Purpose purpose);
  double measure_growth();
  /// How many partitions were done when it ended, if the types ended it early.
  std::optional<std::size_t> try_once(Consumer& consumer);
  std::optional<Table> read(std::size_t turn);
  void report(std::size_t partitions_done, bool finds_types) const;

  const std::vector<Recipe> recipes_;
  const Recipe& settings_;
  const PoolLimit pool_limit_;
  Ranks ranks_;
  Schema schema_;
  Reader reader_;
  std::vector<Partition> partitions_;
  /// For each count of partitions.
  std::vector<std::int64_t> bytes_before_;
  std::vector<std::size_t> own_;
};

}  // namespace onepass::detail::inline data::datasets
