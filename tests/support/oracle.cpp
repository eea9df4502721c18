#include "support/oracle.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

namespace onepass::test {
namespace {

template <class T>
Typed typed(T value) {
  return {detail::dtype_of<T>, static_cast<Exact>(value)};
}

template <class T>
std::optional<Typed> compare(Op op, T a, T b) {
  switch (op) {
    case Op::equal: return typed(a == b);
    case Op::not_equal: return typed(a != b);
    case Op::less: return typed(a < b);
    case Op::less_equal: return typed(a <= b);
    case Op::greater: return typed(a > b);
    case Op::greater_equal: return typed(a >= b);
    default: return std::nullopt;
  }
}

template <class A, class B>
std::optional<Typed> on_floats(Op op, A a, B b) {
  switch (op) {
    case Op::add: return typed(a + b);
    case Op::subtract: return typed(a - b);
    case Op::multiply: return typed(a * b);
    case Op::divide: return typed(a / b);
    default: return compare<decltype(a + b)>(op, a, b);
  }
}

template <class A, class B>
std::optional<Typed> on_integers(Op op, A a, B b) {
  using Sum = decltype(a + b);
  using Wrapping = std::make_unsigned_t<Sum>;
  using Bitwise = std::conditional_t<std::is_same_v<A, bool> && std::is_same_v<B, bool>, bool, Sum>;
  using Shifted = decltype(a << b);
  const bool overflows =
      std::is_signed_v<Sum> && Exact(a) == std::numeric_limits<Sum>::min() && Exact(b) == -1;
  const bool shifts_out = Exact(b) < 0 || Exact(b) >= 8 * sizeof(Shifted);
  switch (op) {
    case Op::add: return typed(Sum(Wrapping(a) + Wrapping(b)));
    case Op::subtract: return typed(Sum(Wrapping(a) - Wrapping(b)));
    case Op::multiply: return typed(Sum(Wrapping(a) * Wrapping(b)));
    case Op::divide: return typed(b == 0 ? Sum{0} : overflows ? Sum(a) : a / b);
    case Op::modulo: return typed(b == 0 || overflows ? Sum{0} : a % b);
    case Op::bit_and: return typed(Bitwise(a & b));
    case Op::bit_or: return typed(Bitwise(a | b));
    case Op::bit_xor: return typed(Bitwise(a ^ b));
    case Op::shift_left: return typed(shifts_out ? Shifted{0} : a << b);
    case Op::shift_right: return typed(shifts_out ? Shifted(Exact(a) < 0 ? -1 : 0) : a >> b);
    default: return compare<Exact>(op, a, b);
  }
}

Typed required(const std::optional<Typed>& answer) {
  if (!answer) throw std::logic_error("C++ has no such operator");
  return *answer;
}

}  // namespace

std::optional<Typed> oracle(Op op, Typed a) {
  return with_type(a.type, [&]<class T>(T) -> std::optional<Typed> {
    const auto x = static_cast<T>(a.value);
    if (op == Op::promote) return typed(+x);
    if (op == Op::logical_not) return typed(!x);
    if constexpr (detail::Floating<T>) {
      if (op == Op::negate) return typed(-x);
    } else {
      if (op == Op::negate) return on_integers(Op::subtract, T{0}, x);
      if constexpr (!std::is_same_v<T, bool>) {
        const auto bits = static_cast<std::make_unsigned_t<T>>(x);
        if (op == Op::popcount) return typed(std::popcount(bits));
        if (op == Op::countl_zero) return typed(std::countl_zero(bits));
        if (op == Op::countr_zero) return typed(std::countr_zero(bits));
        return typed(~x);
      }
    }
    return std::nullopt;
  });
}

std::optional<Typed> oracle(Op op, Typed a, Typed b) {
  if (op == Op::logical_and) return typed(a.value != 0 && b.value != 0);
  if (op == Op::logical_or) return typed(a.value != 0 || b.value != 0);
  return with_type(a.type, [&]<class A>(A) {
    return with_type(b.type, [&]<class B>(B) {
      if constexpr (std::is_integral_v<A> && std::is_integral_v<B>) {
        return on_integers(op, static_cast<A>(a.value), static_cast<B>(b.value));
      } else {
        return on_floats(op, static_cast<A>(a.value), static_cast<B>(b.value));
      }
    });
  });
}

DType oracle_type(Op op, DType a, DType b) { return required(oracle(op, {a}, {b})).type; }
Exact oracle_value(Op op, Typed a) { return required(oracle(op, a)).value; }
Exact oracle_value(Op op, Typed a, Typed b) { return required(oracle(op, a, b)).value; }

Exact oracle_cast(Exact value, DType from, DType to) {
  return with_type(to, [&]<class T>(T) -> Exact {
    using Limits = std::numeric_limits<T>;
    if (std::is_same_v<T, bool> || detail::Floating<T>) return static_cast<T>(value);
    if (detail::is_floating(from)) {
      if (std::isnan(value)) return 0;
      return static_cast<T>(std::clamp<Exact>(value, Limits::min(), Limits::max()));
    }
    return value < 0 ? static_cast<T>(static_cast<std::int64_t>(value))
                     : static_cast<T>(static_cast<std::uint64_t>(value));
  });
}

Exact oracle_bit_cast(Exact value, DType from, DType to) {
  const detail::Bits bits =
      with_type(from, [&]<class T>(T) { return detail::to_bits(static_cast<T>(value)); });
  if (to == DType::bool_) return bits != 0 ? 1 : 0;
  return with_type(to, [&]<class T>(T) -> Exact { return detail::from_bits<T>(bits); });
}

}  // namespace onepass::test
