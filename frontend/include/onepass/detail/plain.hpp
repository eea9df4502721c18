// NumPy's elementwise functions on plain numbers, so that one lambda serves numbers and kernels.
#pragma once

#include <cmath>
#include <onepass/detail/apply.hpp>
#include <utility>

namespace onepass::detail::inline frontend {

template <Real A, Real B>
constexpr bool less_by_value(A a, B b) {
  if constexpr (std::is_integral_v<A> && std::is_integral_v<B>) {
    return std::cmp_less(+a, +b);
  } else {
    using Common = decltype(a + b);
    return static_cast<Common>(a) < static_cast<Common>(b);
  }
}

/// The minimum or maximum of `a` and `b`. NaN propagates.
template <class T, Op op, Real A, Real B>
constexpr T extreme(A a, B b) {
  const bool takes_b = op == Op::minimum ? less_by_value(b, a) : less_by_value(a, b);
  return takes_b || __builtin_isnan(static_cast<double>(b)) ? convert<T>(b) : convert<T>(a);
}

/// The quotient rounded down, and the remainder with the divisor's sign.
template <std::integral T>
constexpr std::pair<T, T> floored(T a, T b) {
  const T rest = total_modulo(a, b);
  if (rest == 0 || std::cmp_less(rest, 0) == std::cmp_less(b, 0)) return {total_divide(a, b), rest};
  return {a / b - 1, rest + b};
}

template <std::floating_point T>
std::pair<T, T> floored(T a, T b) {
  const T rest = std::fmod(a, b);
  if (b == 0) return {a / b, rest};
  const bool overshoots = rest != 0 && (rest < 0) != (b < 0);
  const T near = (a - rest) / b - (overshoots ? 1 : 0);
  const T below = std::floor(near);
  return {near == 0               ? std::copysign(T{0}, a / b)
          : near - below > T{0.5} ? below + 1
                                  : below,
          rest == 0    ? std::copysign(T{0}, b)
          : overshoots ? rest + b
                       : rest};
}

/// Operand number `position` of those of types `X`, in the type that the op gives it.
template <Op op, std::size_t position, class... X, class T>
constexpr auto settled_operand(T x) {
  constexpr DType type = operand_types<op, X...>[position];
  if constexpr (type == dtype_of<T>) {
    return x;
  } else {
    return exact_operand<TypeOf<type>>(op, position, x);
  }
}

template <Op op, class A, class B>
constexpr auto apply_plain(A first, B second) {
  using T = TypeOf<signature_for<op, A, B>.operand>;
  const auto a = settled_operand<op, 0, A, B>(first);
  const auto b = settled_operand<op, 1, A, B>(second);
  if constexpr (op == Op::minimum || op == Op::maximum) return extreme<T, op>(a, b);
  if constexpr (op == Op::floor_divide) return floored(convert<T>(a), convert<T>(b)).first;
  if constexpr (op == Op::mod) return floored(convert<T>(a), convert<T>(b)).second;
  if constexpr (op == Op::true_divide) return convert<T>(a) / convert<T>(b);
  if constexpr (op == Op::make_complex) return std::complex<T>(convert<T>(a), convert<T>(b));
}

template <Op op, class A, class B, class C>
constexpr auto apply_plain(A first, B second, C third) {
  using T = TypeOf<signature_for<op, A, B, C>.operand>;
  const auto a = settled_operand<op, 0, A, B, C>(first);
  const auto b = settled_operand<op, 1, A, B, C>(second);
  const auto c = settled_operand<op, 2, A, B, C>(third);
  if constexpr (op == Op::where) return a != 0 ? convert<T>(b) : convert<T>(c);
  if constexpr (op == Op::clip) return extreme<T, Op::minimum>(extreme<T, Op::maximum>(a, b), c);
}

}  // namespace onepass::detail::inline frontend
