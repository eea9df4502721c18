// The ways in which many elements become one, in reductions, scans and rolling windows.
#pragma once

#include <cstdint>
#include <onepass/dtype.hpp>

namespace onepass::detail::inline ir {

enum class Fold : std::uint8_t {
  sum,
  prod,
  min,
  max,
  nanmin,
  nanmax,
  any,
  all,
  argmin,
  argmax,
  mean,
  var,
  stddev,
  /// The next three are composite: they are expanded into the folds above.
  count_nonzero,
  nansum,
  nanmean,
  /// A user's function of two numbers, applied from left to right (`left`) or in any order
  /// (`unordered`).
  left,
  unordered,
  /// The sum of the products of two operands, with fused multiply-adds in their own type.
  dot,
};

constexpr bool needs_order(Fold fold) {
  return fold == Fold::min || fold == Fold::max || fold == Fold::nanmin || fold == Fold::nanmax ||
         fold == Fold::argmin || fold == Fold::argmax;
}

/// NumPy's result type, but `float32` for what is computed from halves.
constexpr DType result_of(Fold fold, DType type) {
  switch (fold) {
    case Fold::sum:
    case Fold::nansum:
    case Fold::prod:
      return is_unsigned(type)   ? DType::uint64
             : is_integral(type) ? DType::int64
                                 : computed_type(type);
    case Fold::any:
    case Fold::all: return DType::bool_;
    case Fold::argmin:
    case Fold::argmax:
    case Fold::count_nonzero: return DType::int64;
    case Fold::mean:
    case Fold::nanmean: return is_integral(type) ? DType::float64 : computed_type(type);
    case Fold::var:
    case Fold::stddev: return is_integral(type) ? DType::float64 : computed_type(part_of(type));
    default: return type;
  }
}

}  // namespace onepass::detail::inline ir
