// Matrix products and other contractions, with NumPy's meaning. They fuse with the work around
// them.
#pragma once

#include <array>
#include <onepass/array.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace onepass {

namespace detail::inline frontend {

ONEPASS_API NodePtr make_matmul(const ArrayBase& a, const ArrayBase& b);
ONEPASS_API NodePtr make_vecdot(const ArrayBase& a, const ArrayBase& b, std::int64_t axis);
ONEPASS_API NodePtr make_outer(const ArrayBase& a, const ArrayBase& b);
ONEPASS_API NodePtr make_tensordot(const ArrayBase& a, const ArrayBase& b, std::int64_t count);
ONEPASS_API NodePtr make_tensordot(const ArrayBase& a, const ArrayBase& b, const Shape& axes_of_a,
                                   const Shape& axes_of_b);
ONEPASS_API NodePtr make_einsum(std::string_view subscripts,
                                std::span<const ArrayBase* const> operands);

/// The element type of a product: the smallest that all the factors' types widen to, but no half.
template <class... T>
struct ProductOf {
  using Type = void;
};
template <class... T>
  requires(!std::is_void_v<T> && ...)
struct ProductOf<T...> {
  using Type = TypeOf<computed_type(common_type(std::array{dtype_of<T>...}))>;
};

template <class... T>
using Product = Array<typename ProductOf<T...>::Type>;

}  // namespace detail::inline frontend

/// The matrix product over the last two axes. The axes before them broadcast. A vector counts as a
/// row on the left and as a column on the right, and adds no axis to the result.
template <class A, class B>
[[nodiscard]] detail::Product<A, B> matmul(const Array<A>& a, const Array<B>& b) {
  return detail::Product<A, B>(detail::make_matmul(a, b));
}

/// The dot products of the vectors along one axis, with `a` conjugated. The other axes broadcast.
template <class A, class B>
[[nodiscard]] detail::Product<A, B> vecdot(const Array<A>& a, const Array<B>& b,
                                           std::int64_t axis = -1) {
  return detail::Product<A, B>(detail::make_vecdot(a, b, axis));
}

/// The matrix of each element of `a` times each element of `b`. Both are flattened first.
template <class A, class B>
[[nodiscard]] detail::Product<A, B> outer(const Array<A>& a, const Array<B>& b) {
  return detail::Product<A, B>(detail::make_outer(a, b));
}

/// Sums products over the last `count` axes of `a` and the first `count` of `b`.
template <class A, class B>
[[nodiscard]] detail::Product<A, B> tensordot(const Array<A>& a, const Array<B>& b,
                                              std::int64_t count = 2) {
  return detail::Product<A, B>(detail::make_tensordot(a, b, count));
}

/// Sums products over pairs of axes. The result has the other axes of `a`, then those of `b`.
template <class A, class B>
[[nodiscard]] detail::Product<A, B> tensordot(const Array<A>& a, const Array<B>& b,
                                              const Shape& axes_of_a, const Shape& axes_of_b) {
  return detail::Product<A, B>(detail::make_tensordot(a, b, axes_of_a, axes_of_b));
}

/// Einstein summation, as in `einsum("ij,jk->ik", a, b)`. The operands are multiplied in the order
/// that takes the least arithmetic.
template <class First, class... Rest>
[[nodiscard]] detail::Product<First, Rest...> einsum(std::string_view subscripts,
                                                     const Array<First>& first,
                                                     const Array<Rest>&... rest) {
  const std::array<const detail::ArrayBase*, 1 + sizeof...(Rest)> operands{&first, &rest...};
  return detail::Product<First, Rest...>(detail::make_einsum(subscripts, operands));
}

template <class T>
[[nodiscard]] Array<T> einsum(std::string_view subscripts, const std::vector<Array<T>>& operands) {
  std::vector<const detail::ArrayBase*> bases;
  bases.reserve(operands.size());
  for (const Array<T>& operand : operands) bases.push_back(&operand);
  return Array<T>(detail::make_einsum(subscripts, bases));
}

}  // namespace onepass
