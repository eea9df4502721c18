// Floating-point folds whose order changes only their rounding. Lanes and pieces fold parts of a
// row that a plain loop never forms, and those must not overflow or underflow on their own.
#pragma once

#include "ir/planner/cost_model.hpp"
#include "ir/planner/reducers.hpp"

namespace onepass::detail::inline ir {

std::unique_ptr<Reducer> compensated_sum(DType type);

/// Whether the fold should take its elements in *pairs* of floats, the second of which holds what
/// the first rounds away. That keeps about 43 bits.
bool avoids_doubles(const Graph& graph, Id fold, const CostModel& model);

inline constexpr std::int64_t most_paired_floats = 4096;

/// The sum or mean of up to `most_paired_floats`. Only a result of type float can be a mean.
std::unique_ptr<Reducer> paired_float_sum(DType type);

/// The running sums of a few floats. `before` and `after` are the doubles that the row's sum is on
/// either side of them. If none of the floats is negative, the sums rise between those two.
std::vector<Value> paired_running_sums(Value before, std::span<const Value> floats, Value after);

/// For a run of up to 32 floats, in a row whose reducer is `moments`.
std::unique_ptr<RunReducer> paired_float_moments();

/// No sum of addends up to the first overflows, nor any sum that is kept in units of the second.
inline constexpr double huge_addend = 0x1p960;
inline constexpr double huge_unit = 0x1p64;

/// Wraps a sum of doubles so that no partial sum overflows.
std::unique_ptr<Reducer> shadowed_sum(std::unique_ptr<Reducer> sum, DType type);

/// The same for a product, which also must not underflow.
std::unique_ptr<Reducer> scaled_product(std::unique_ptr<Reducer> plain, DType type);

/// The variance, or its root. `is_window` is for rolling windows.
std::unique_ptr<Reducer> moments(DType element, DType type, bool takes_root, bool is_window);

}  // namespace onepass::detail::inline ir
