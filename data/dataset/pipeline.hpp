// The state of a `Dataset`: its files, the functions to apply to their rows, and its settings.
#pragma once

#include <onepass/detail/cluster.hpp>

#include "data/dataset/source.hpp"

namespace onepass::detail::inline data {

namespace datasets {

/// One function of a pipeline, linked to the step before it. Datasets that stem from one another
/// share their first steps, which then run once for each partition of a traversal.
struct Step {
  std::shared_ptr<const Step> before;
  std::function<Table(Table)> function;
};

}  // namespace datasets

/// 1 GiB, unless that is over half of the process's memory. It does not follow the memory further,
/// since the budget sets the partitions' boundaries, and with them the last digits of sums.
std::int64_t default_memory_budget();

struct Pipeline {
  std::shared_ptr<const datasets::Source> source;
  /// The files' columns that the first step gets.
  std::shared_ptr<const std::vector<std::string>> inputs;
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
