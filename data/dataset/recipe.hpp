// What lies behind a dataset.
#pragma once

#include <onepass/detail/cluster.hpp>

#include "data/dataset/source.hpp"

namespace onepass::detail::inline data {

namespace datasets {

/// Datasets that stem from one another share their first steps, which then run once in a pass.
struct Step {
  std::shared_ptr<const Step> before;
  std::function<Table(Table)> function;
};

}  // namespace datasets

struct Recipe {
  std::shared_ptr<const datasets::Source> source;
  /// The files' columns that the first step gets.
  std::shared_ptr<const std::vector<std::string>> inputs;
  std::shared_ptr<const datasets::Step> last{};
  /// The result's columns. Null if only running the steps would tell.
  std::shared_ptr<const std::vector<std::string>> names{};

  /// Not a share of the machine's memory, since it sets the partitions, and so the rounding.
  std::int64_t memory_budget = std::int64_t{1} << 30;
  Target target = default_target();
  std::function<void(const Progress&)> report{};
  std::shared_ptr<Cluster> cluster{};

  /// Throws `KeyError` if the result is known not to have the column.
  void require(std::string_view operation, std::string_view name) const;
};

struct DatasetAccess {
  static const Recipe& recipe(const Dataset& dataset) { return checked(dataset.recipe_); }
  static const Question& question(const Aggregate& each) { return checked(each.question_); }
  static Dataset dataset(Recipe recipe) {
    return Dataset(std::make_shared<const Recipe>(std::move(recipe)));
  }
  static Aggregate aggregate(std::shared_ptr<const Question> question) {
    return Aggregate(std::move(question));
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
