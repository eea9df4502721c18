#pragma once

#include "frontend/functions/support.hpp"

namespace onepass::detail::inline frontend::numpy {

/// The elements that a sort of each row, along the last axis, would put at these ranks. Those are
/// `int64` and in range, and are one list for all rows or one for each. No row is empty.
Array<> order_statistics(const Array<>& rows, const Array<>& ranks);

/// Whether `a` sorts before `b`, where NaN comes last.
inline Array<> sorts_before(const Array<>& a, const Array<>& b) {
  return may_hold_nan(a) || may_hold_nan(b) ? !(a >= b) && !isnan(a) : a < b;
}

}  // namespace onepass::detail::inline frontend::numpy
