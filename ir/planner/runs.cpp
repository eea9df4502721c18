#include "ir/planner/runs.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {

Runs::Runs(const Nest& nest, const Schedule& schedule, const CostModel& model, Id reduction,
           bool is_split) {
  // These bound the rounding error, so they are no matter of tuning.
  constexpr std::int64_t careful_run = 32;
  constexpr std::int64_t fused_run = 512;
  // Longer rows never count as plain loops, so that they give the same on every target.
  constexpr std::int64_t plain_row = 16;

  const GraphNode& node = nest.graph[reduction];
  const AxisSet axes = nest.group.terms[reduction].folded;
  const std::int64_t row = nest.count(axes);
  const bool sums_in_type = nest.reuse() > 2 && node.fold() == Fold::sum &&
                            !is_integral(node.type) &&
                            nest.graph[nest.graph.operands(reduction)[0]].type == node.type;
  if (node.fold() == Fold::dot || (sums_in_type && node.is(role::fast_math))) {
    of_row_ = plain_sum(node.type, true);
    // A GPU thread has no registers for a second set of sums.
    if (row <= fused_run || is_integral(node.type) || model.parallelism == Parallelism::simt)
      return;
    of_run_ = plain_sum(node.type, true);
    length_ = fused_run;
    return;
  }
  if (sums_in_type && row <= careful_run) {
    of_row_ = plain_sum(node.type, false);
    return;
  }

  const bool is_shared = std::ranges::any_of(schedule.axes, [&](const Axis& axis) {
    return (axis.covers & axes) != 0 && (axis.step.lanes > 1 || axis.tasks() > 1);
  });
  of_row_ = reducer_for(nest.graph, reduction,
                        {.never_drift = row <= careful_run && !is_split,
                         .are_plain_loops = row <= plain_row && !is_shared && !is_split});
  if (sums_in_type) of_run_ = plain_sum(node.type, false);
  if (sums_in_type || (of_row_->drifts() && row > careful_run)) length_ = careful_run;
}

State Runs::begin(const State& row) const {
  return of_run_ != nullptr ? of_run_->identity(*row[0].builder) : row;
}

State Runs::end(const State& row, const State& run) const {
  const State next = of_run_ != nullptr ? of_row_->step(row, run) : run;
  return length_ > 0 ? of_row_->renormalise(next) : next;
}

}  // namespace onepass::detail::inline ir
