// A long reduction takes its elements in short *runs*. After each, a reducer whose errors would
// pile up is renormalised. Where arithmetic is what takes time, a run is first summed on its own,
// in the element type, and the careful reducer takes that sum as one element.
#pragma once

#include "ir/planner/reducers.hpp"
#include "ir/planner/schedule.hpp"

namespace onepass::detail::inline ir {

/// For a sum of integers with reuse: so many of its elements surely add up within 32 bits. 0 if
/// those are too few to help.
std::int64_t integer_run(const Nest& nest, Id reduction);

class Runs {
 public:
  /// `is_split` says that the row's elements are not all taken by one task.
  Runs(const Nest& nest, const Schedule& schedule, const CostModel& model, Id reduction,
       bool is_split);

  /// The reducer of whole rows.
  [[nodiscard]] const Reducer& reducer() const { return *of_row_; }
  /// The most steps in a run, or 0 for any number.
  [[nodiscard]] std::int64_t length() const { return length_; }

  /// The state that a run starts from, given that of the row so far.
  [[nodiscard]] State begin(const State& row) const;
  [[nodiscard]] State step(const State& run, std::span<const Value> operands) const {
    return of_run_ != nullptr ? of_run_->step(run, operands) : of_row_->step(run, operands);
  }
  /// The state of the row after the run.
  [[nodiscard]] State end(const State& row, const State& run) const;

 private:
  std::unique_ptr<Reducer> of_row_;
  std::unique_ptr<RunReducer> of_run_;
  std::int64_t length_ = 0;
};

}  // namespace onepass::detail::inline ir
