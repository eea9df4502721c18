#pragma once

#include <onepass/array.hpp>
#include <onepass/detail/apply.hpp>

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

template <class A, class B>
  requires detail::TracedOperands<A, B>
void min(A, B) = delete;  // For two numbers, use minimum(a, b).

template <class A, class B>
  requires detail::TracedOperands<A, B>
void max(A, B) = delete;  // For two numbers, use maximum(a, b).

}  // namespace onepass
