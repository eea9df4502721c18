#include "ir/core/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>

#include "ir/core/strict_floats.hpp"

namespace onepass::detail::inline ir {
namespace {

/// Wraps a stateless function of `arity` values of type T.
template <class T, int arity, class F>
Evaluator lift(F) {
  return [](Bits a, [[maybe_unused]] Bits b, [[maybe_unused]] Bits c) {
    if constexpr (arity == 1) return to_bits(F{}(from_bits<T>(a)));
    if constexpr (arity == 2) return to_bits(F{}(from_bits<T>(a), from_bits<T>(b)));
    if constexpr (arity == 3)
      return to_bits(F{}(from_bits<T>(a), from_bits<T>(b), from_bits<T>(c)));
  };
}

/// Computes on the raw bits and truncates to T, which wraps for signed and unsigned types alike.
template <class T, class F>
Evaluator wrapping(F) {
  return [](Bits a, Bits b, Bits) { return to_bits(static_cast<T>(F{}(a, b))); };
}

template <std::floating_point T>
Evaluator typed_evaluator(Op op) {
  switch (op) {
    case Op::add: return lift<T, 2>(std::plus{});
    case Op::subtract: return lift<T, 2>(std::minus{});
    case Op::multiply: return lift<T, 2>(std::multiplies{});
    case Op::divide: return lift<T, 2>(std::divides{});
    case Op::negate: return lift<T, 1>(std::negate{});
    case Op::abs: return lift<T, 1>([](T x) { return std::abs(x); });
    case Op::tgamma: return lift<T, 1>([](T x) { return static_cast<T>(accurate_tgamma(x)); });
    case Op::lgamma: return lift<T, 1>([](T x) { return static_cast<T>(accurate_lgamma(x)); });
    case Op::ldexp:
      return [](Bits a, Bits b, Bits) {
        return to_bits(std::ldexp(from_bits<T>(a), from_bits<std::int32_t>(b)));
      };
#define ONEPASS_ROW(name, spelling, arity, ...) \
  case Op::name: return lift<T, arity>([](auto... x) { return std::name(x...); });
      ONEPASS_LIBM_OPS(ONEPASS_ROW)
#undef ONEPASS_ROW
    default: return nullptr;
  }
}

template <std::integral T>
Evaluator typed_evaluator(Op op) {
  static constexpr Bits width = 8 * sizeof(T);
  switch (op) {
    case Op::add: return wrapping<T>(std::plus{});
    case Op::subtract: return wrapping<T>(std::minus{});
    case Op::multiply: return wrapping<T>(std::multiplies{});
    case Op::negate: return wrapping<T>([](Bits a, Bits) { return -a; });
    case Op::bit_and: return wrapping<T>(std::bit_and{});
    case Op::bit_or: return wrapping<T>(std::bit_or{});
    case Op::bit_xor: return wrapping<T>(std::bit_xor{});
    case Op::shift_left: return wrapping<T>([](Bits a, Bits b) { return b < width ? a << b : 0; });
    case Op::shift_right:
      return lift<T, 2>([](T a, T b) {
        return static_cast<T>(to_bits(b) < width ? a >> b : a >> (width - 1) >> 1);
      });
    default: break;
  }
  // The remaining ops never see narrow types: C++ promotes their operands, and `narrow_integers`
  // leaves them wide.
  if constexpr (sizeof(T) >= sizeof(int)) {
    switch (op) {
      case Op::divide: return lift<T, 2>([](T a, T b) { return total_divide(a, b); });
      case Op::modulo: return lift<T, 2>([](T a, T b) { return total_modulo(a, b); });
      case Op::abs:
        return lift<T, 1>([](T a) {
          return a > 0 ? a : std::is_signed_v<T> ? wrapping_negate(a) : a;
        });
      default: break;
    }
  }
  if constexpr (sizeof(T) >= sizeof(int) && std::is_unsigned_v<T>) {
    switch (op) {
      case Op::popcount: return lift<T, 1>([](T a) { return std::popcount(a); });
      case Op::countl_zero: return lift<T, 1>([](T a) { return std::countl_zero(a); });
      case Op::countr_zero: return lift<T, 1>([](T a) { return std::countr_zero(a); });
      default: break;
    }
  }
  return nullptr;
}

/// Halves are only converted and compared.
template <AnyHalf T>
Evaluator typed_evaluator(Op /*op*/) {
  return nullptr;
}

}  // namespace

Evaluator evaluator(Op op, DType operand, DType result) {
  if (op == Op::where) return [](Bits a, Bits b, Bits c) { return a != 0 ? b : c; };
  if (op == Op::bit_cast) return [](Bits a, Bits, Bits) { return a; };
  const Evaluator found = visit_real(operand, [&]<class T>(T) {
    switch (op) {
      case Op::equal: return lift<T, 2>(std::equal_to{});
      case Op::not_equal: return lift<T, 2>(std::not_equal_to{});
      case Op::less: return lift<T, 2>(std::less{});
      case Op::less_equal: return lift<T, 2>(std::less_equal{});
      case Op::cast:
        return visit_real(result, []<class To>(To) -> Evaluator {
          return [](Bits a, Bits, Bits) { return to_bits(convert<To>(from_bits<T>(a))); };
        });
      default: return typed_evaluator<T>(op);
    }
  });
  if (found == nullptr) {
    internal_error(fmt::format("{} has no meaning on {}", info(op).name, name_of(operand)));
  }
  return found;
}

Bits convert_bits(Bits bits, DType from, DType to) {
  if (from == to) return bits;
  const StrictFloats strict;
  return evaluator(Op::cast, from, to)(bits, 0, 0);
}

Bits flush_denormal(Bits bits, DType type) {
  if (type != DType::float32 && type != DType::float64) return bits;
  const Bits exponent = convert_bits(to_bits(infinity), DType::float64, type);
  return (bits & exponent) != 0 ? bits : bits & Bits{1} << (bit_width(type) - 1);
}

double accurate_tgamma(double x) { return static_cast<double>(tgammal(x)); }

double accurate_lgamma(double x) {
  int sign = 0;
  return static_cast<double>(lgammal_r(x, &sign));
}

float product_exponent(Bits bits, DType type) {
  constexpr std::array exponents{-2.0, -1.5, -1.0, -0.5, -0.25, 0.25, 0.5,
                                 1.0,  1.25, 1.5,  2.0,  2.5,   3.0,  4.0};
  const auto number = std::bit_cast<double>(convert_bits(bits, type, DType::float64));
  return std::ranges::count(exponents, number) > 0 ? static_cast<float>(number) : 0;
}

}  // namespace onepass::detail::inline ir
