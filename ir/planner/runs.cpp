#include "ir/planner/runs.hpp"

#include <algorithm>
#include <cmath>

#include "ir/planner/float_reducers.hpp"

namespace onepass::detail::inline ir {

namespace {

// These bound the rounding error, so they are no matter of tuning.
constexpr std::int64_t careful_run = 32;
constexpr std::int64_t fused_run = 512;

/// By term, up to `last`: a bound on the absolute value, if it is an integer.
std::vector<double> find_magnitudes(const Graph& graph, Id last) {
  std::vector<double> bounds;
  for (Id term = 0; term <= last; ++term) {
    const auto [op, type] = std::pair(graph[term].op, graph[term].type);
    double sum = 0;
    double product = 1;
    double largest = 0;
    for (const Id operand : graph.operands(term)) {
      sum += bounds[operand];
      product *= bounds[operand];
      largest = std::max(largest, bounds[operand]);
    }
    const bool keeps_size = op == Op::cast || op == Op::abs || op == Op::negate ||
                            op == Op::minimum || op == Op::maximum || op == Op::where;
    const double derived = op == Op::add || op == Op::subtract ? sum
                           : op == Op::multiply                ? product
                           : keeps_size                        ? largest
                                                               : infinity;
    const double of_type = !is_integral(type)     ? infinity
                           : type == DType::bool_ ? 1
                                                  : std::ldexp(1, bit_width(type));
    // In an unsigned type, a negative number would wrap to a large one.
    bounds.push_back(is_signed(type) && is_integral(type) ? std::min(derived, of_type) : of_type);
  }
  return bounds;
}

}  // namespace

std::int64_t integer_run(const Nest& nest, Id reduction) {
  const GraphNode& node = nest.graph[reduction];
  if (!nest.has_reuse() || node.fold() != Fold::sum || !is_integral(node.type)) return 0;
  const Id element = nest.graph.operands(reduction)[0];
  const double run =
      std::min<double>(INT32_MAX / find_magnitudes(nest.graph, element)[element], INT16_MAX);
  return run >= careful_run ? static_cast<std::int64_t>(run) : 0;
}

Runs::Runs(const Nest& nest, const Schedule& schedule, const CostModel& model, Id reduction,
           bool is_split) {
  // Longer rows never count as plain loops, so that they give the same on every target.
  constexpr std::int64_t plain_row = 16;

  const GraphNode& node = nest.graph[reduction];
  const AxisSet axes = nest.group.terms[reduction].folded;
  const Size row = nest.count(axes);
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
  if (const std::int64_t run = integer_run(nest, reduction); run > 0) {
    of_run_ = plain_sum(DType::int32, false);
    length_ = row > run ? run : 0;
  }
  const Fold fold = node.fold();
  if (sums_in_type) {
    of_run_ = plain_sum(node.type, false);
  } else if (row > careful_run && avoids_doubles(nest.graph, reduction, model)) {
    if (fold == Fold::sum || fold == Fold::mean) of_run_ = paired_float_sum(DType::float64);
    if (fold == Fold::var || fold == Fold::stddev) of_run_ = paired_float_moments();
  }
  if (!is_integral(node.type) && row > careful_run && (of_run_ != nullptr || of_row_->drifts()))
    length_ = careful_run;
}

State Runs::begin(const State& row) const {
  return of_run_ != nullptr ? of_run_->identity(*row[0].builder) : row;
}

State Runs::end(const State& row, const State& run) const {
  if (of_run_ != nullptr) return of_run_->append(*of_row_, row, run);
  return length_ > 0 ? of_row_->renormalise(run) : run;
}

}  // namespace onepass::detail::inline ir
