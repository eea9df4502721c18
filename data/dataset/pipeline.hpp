// The state of a `Dataset`: its files, the functions to apply to their rows, and its settings.
#pragma once

#include <onepass/detail/cluster.hpp>

#include "data/dataset/pieces.hpp"
#include "data/dataset/source.hpp"
#include "data/dataset/stream.hpp"

namespace onepass::detail::inline data {

namespace datasets {

class Run;

/// The columns that some work uses. Nothing stands for all.
using Needed = std::optional<Names>;
Needed with_names(Needed needed, const Names& more);

/// Work across partitions, such as a sort. It holds the pipelines that it takes rows from, and
/// gives at least the columns that are needed.
using Stage = std::function<Stream(Run&, const Needed&)>;

/// One function of a pipeline, linked to the step before it. Datasets that stem from one another
/// share their first steps, which then run once for each partition of a traversal.
struct Step {
  std::shared_ptr<const Step> before;
  std::function<Table(Table)> function;
  /// The columns that it needs for those that are needed of it. It may then lack the others.
  std::function<Needed(const Needed&)> needs = [](const Needed&) { return Needed(); };
  /// Whether the function is the user's, which might look at other rows.
  bool is_opaque = false;
};

}  // namespace datasets

/// 1 GiB, unless that is over half of the process's memory. It does not follow the memory further,
/// since the budget sets the partitions' boundaries, and with them the last digits of sums.
std::int64_t default_memory_budget();

struct Pipeline {
  std::shared_ptr<const datasets::Source> source;
  /// The files' columns that the first step gets.
  std::shared_ptr<const std::vector<std::string>> inputs;
  /// If set, the first step gets its rows from this, and not from the files.
  std::shared_ptr<const datasets::Stage> stage{};
  /// Null if there are no steps.
  std::shared_ptr<const datasets::Step> last{};
  /// The result's columns. Null if only running the steps would tell.
  std::shared_ptr<const std::vector<std::string>> names{};

  std::int64_t memory_budget = default_memory_budget();
  Target target = default_target();
  std::function<void(const Progress&)> report{};
  std::shared_ptr<Cluster> cluster{};

  /// Throws `KeyError` if the result is known not to have the column.
  void require(std::string_view operation, std::string_view name) const;
  /// Whether the result is just some of the files' columns.
  [[nodiscard]] bool is_plain() const { return stage == nullptr && last == nullptr; }
  /// Whether the result is known to have the column.
  [[nodiscard]] bool has(std::string_view name) const;

  /// With a further step. The names stay as they are.
  [[nodiscard]] Pipeline then(datasets::Step step) const;
  /// The rows of a stage, with this pipeline's names and settings.
  [[nodiscard]] Pipeline staged(datasets::Stage rows) const;
  /// Notes that the result has a column of this name.
  void add_name(const std::string& name);

  /// What the first step needs for these columns of the result.
  [[nodiscard]] datasets::Needed needed_for(datasets::Needed needed) const;
  /// Without a stage: the same, reading only the files' columns that these need.
  [[nodiscard]] Pipeline narrowed(const datasets::Needed& needed) const;
};

struct DatasetAccess {
  static const Pipeline& pipeline(const Dataset& dataset) { return checked(dataset.pipeline_); }
  static const AggregateSpec& spec(const Aggregate& each) { return checked(each.spec_); }
  static Dataset dataset(Pipeline pipeline) {
    return Dataset(std::make_shared<const Pipeline>(std::move(pipeline)));
  }
  static Aggregate aggregate(std::shared_ptr<const AggregateSpec> spec) {
    return Aggregate(std::move(spec));
  }

 private:
  template <class T>
  static const T& checked(const std::shared_ptr<const T>& pointer) {
    if (pointer == nullptr)
      throw ValueError(
          "a dataset or an aggregate is used after it was moved from; copy it instead");
    return *pointer;
  }
};

}  // namespace onepass::detail::inline data
