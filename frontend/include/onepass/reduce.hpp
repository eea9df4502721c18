#pragma once

#include <onepass/array.hpp>
#include <onepass/detail/op.hpp>

namespace onepass {

namespace detail {
ONEPASS_API NodePtr reduce_all(Op op, const ArrayBase& array);
}

/// The least of all elements, as an array with no axes. NaN wins; no elements is a `ShapeError`.
template <class T>
[[nodiscard]] Array<T> min(const Array<T>& array) {
  static_assert(!detail::Complex<T>,
                "onepass: complex numbers have no order; use real, imag or abs first");
  return Array<T>(detail::reduce_all(detail::Op::minimum, array));
}

/// The greatest, likewise.
template <class T>
[[nodiscard]] Array<T> max(const Array<T>& array) {
  static_assert(!detail::Complex<T>,
                "onepass: complex numbers have no order; use real, imag or abs first");
  return Array<T>(detail::reduce_all(detail::Op::maximum, array));
}

}  // namespace onepass
