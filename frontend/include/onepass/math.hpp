// Elementwise functions for `Expr`, `Array` and plain numbers: those of <cmath>, <complex> and
// <bit>, and NumPy's where C++ has none.
#pragma once

#include <bit>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <onepass/detail/plain.hpp>
#include <onepass/operators.hpp>

namespace onepass {

#define ONEPASS_FUNCTION(name, spelling, arity, ...)                         \
  template <class... X>                                                      \
    requires(sizeof...(X) == arity) && detail::Takes<detail::Op::name, X...> \
  [[nodiscard]] auto name(X... operands) {                                   \
    return detail::apply_op<detail::Op::name>(std::move(operands)...);       \
  }

#define ONEPASS_STD_FUNCTION(name, ...) \
  using std::name;                      \
  ONEPASS_FUNCTION(name, __VA_ARGS__)

#define ONEPASS_OWN_FUNCTION(name, spelling, arity, ...)       \
  ONEPASS_FUNCTION(name, spelling, arity)                      \
  template <detail::Number... X>                               \
    requires(sizeof...(X) == arity)                            \
  [[nodiscard]] constexpr auto name(X... operands) {           \
    return detail::apply_plain<detail::Op::name>(operands...); \
  }

ONEPASS_STD_OPS(ONEPASS_STD_FUNCTION)
ONEPASS_NUMPY_OPS(ONEPASS_OWN_FUNCTION)
ONEPASS_LAZY_OPS(ONEPASS_FUNCTION)
ONEPASS_BIT_OPS(ONEPASS_FUNCTION)
ONEPASS_OWN_FUNCTION(make_complex, "make_complex", 2)

#undef ONEPASS_FUNCTION
#undef ONEPASS_STD_FUNCTION
#undef ONEPASS_OWN_FUNCTION

/// `static_cast`, except that floating point to integer saturates and turns NaN into 0.
template <detail::Number T, class X>
  requires(!detail::AnyArray<X>)
[[nodiscard]] constexpr auto cast(X x) {
  static_assert(detail::ConvertsTo<X, T>,
                "onepass: cast takes a number, an Expr or an Array; use real or abs to make a "
                "complex number real");
  if constexpr (detail::AnyExpr<X>) {
    return Expr<T>(std::move(x));
  } else {
    return detail::convert<T>(x);
  }
}

template <detail::Number T, class U>
[[nodiscard]] Array<T> cast(const Array<U>& x) {
  return x.template astype<T>();
}

/// The same bits as a type of the same size. The pack makes this the worse match beside
/// `std::bit_cast`, or beside a program's own.
template <detail::Number T, detail::Traceable... X>
  requires(sizeof...(X) == 1)
[[nodiscard]] constexpr auto bit_cast(X... x) {
  static_assert(((detail::size_of(detail::traced_dtype<X>()) == sizeof(T)) && ...),
                "onepass: bit_cast needs types of the same size; cast converts the value");
  if constexpr ((detail::AnyExpr<X> && ...)) {
    return Expr<T>(
        detail::trace_bit_cast(detail::dtype_of<T>, detail::traced_operand(std::move(x))...));
  } else {
    return std::bit_cast<T>(x...);
  }
}

template <detail::Number T, class U>
[[nodiscard]] Array<T> bit_cast(const Array<U>& x) {
  static_assert(sizeof(std::conditional_t<std::is_void_v<U>, T, U>) == sizeof(T),
                "onepass: bit_cast needs types of the same size; cast converts the values");
  return Array<T>(detail::array_bit_cast(detail::dtype_of<T>, x));
}

/// `std::abs` is ambiguous for these unsigned types.
template <std::unsigned_integral T>
  requires(sizeof(T) >= sizeof(int))
[[nodiscard]] constexpr T abs(T x) {
  return x;
}

/// Without this overload, `std::polar` would be chosen for two operands of one type.
template <class X>
  requires detail::Takes<detail::Op::polar, X, X>
[[nodiscard]] auto polar(const X& modulus, const X& angle) {
  return detail::apply_op<detail::Op::polar>(modulus, angle);
}

template <class X, class Y, class Z>
  requires detail::Takes<detail::Op::fma, X, Y, Z>
[[nodiscard]] auto hypot(X x, Y y, Z z) {
  constexpr detail::TypeOf<detail::signature_for<detail::Op::fma, X, Y, Z>.result> one = 1;
  return hypot(hypot(std::move(x) * one, std::move(y) * one), std::move(z));
}

using std::frexp;
using std::modf;

/// `exponent` points to an `Expr<int>` or an `Array<int>`.
template <class X, class Exponent>
  requires detail::Takes<detail::Op::ilogb, X>
[[nodiscard]] auto frexp(const X& x, Exponent* exponent) {
  const auto power = where(isfinite(x) && x != 0, ilogb(x) + 1, 0);
  auto fraction = ldexp(x, -power);
  *exponent = power;
  return fraction;
}

template <class X, class Whole>
  requires detail::Takes<detail::Op::trunc, X>
[[nodiscard]] auto modf(const X& x, Whole* whole) {
  const auto truncated = trunc(x);
  auto fraction = copysign(where(isinf(x), 0.0F, x - truncated), x);
  *whole = truncated;
  return fraction;
}

}  // namespace onepass
