// Floating-point folds whose order changes only their rounding. Lanes and pieces fold parts of a
// row that a plain loop never forms, and those must not overflow or underflow on their own.
#pragma once

#include "ir/planner/reducers.hpp"

namespace onepass::detail::inline ir {

std::unique_ptr<Reducer> compensated_sum(DType type);

/// For a run of up to 32 floats: their sum as a double, with about 43 bits, by arithmetic in float.
std::unique_ptr<Reducer> paired_float_sum();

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
