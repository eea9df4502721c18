// Aggregates whose states are merged from one table to the next.
#pragma once

#include "data/dataset/run.hpp"
#include "data/formula/aggregation.hpp"

namespace onepass::detail::inline data::datasets {

/// The states of all rows so far. They are merged at moments that depend only on the tables given.
class MergedStates {
 public:
  explicit MergedStates(formula::Aggregation aggregation) : aggregation_(std::move(aggregation)) {}

  /// Takes what `Aggregation::states_of` gives for the next rows.
  void add(const Table& states);
  [[nodiscard]] bool is_empty() const { return parts_.empty(); }
  /// `model` has the rows' columns, and no rows.
  Table finish(const Table& model);

 private:
  void merge();

  formula::Aggregation aggregation_;
  std::vector<Table> parts_;
  /// The rows of all parts but the first.
  std::int64_t later_rows_ = 0;
};

/// `Aggregation::of` the pipeline's rows.
Table aggregated(Run& run, const Pipeline& input, const formula::Aggregation& aggregation);

}  // namespace onepass::detail::inline data::datasets
