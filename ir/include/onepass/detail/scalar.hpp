// Scalars held as a type plus bits, and the conversions and divisions that C++ leaves undefined.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <onepass/dtype.hpp>
#include <type_traits>
#include <utility>

namespace onepass::detail::inline ir {

/// A real number's bytes, widened with zeros.
using Bits = std::uint64_t;

template <Real T>
Bits to_bits(T value) {
  Bits bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <Real T>
T from_bits(Bits bits) {
  T value;
  std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

struct Scalar {
  DType type = DType::bool_;
  Bits bits = 0;
  Bits imaginary_bits = 0;

  Scalar() = default;
  template <Real T>
  Scalar(T value) : type(dtype_of<T>), bits(to_bits(value)) {}
  template <Complex T>
  Scalar(T value)
      : type(dtype_of<T>), bits(to_bits(value.real())), imaginary_bits(to_bits(value.imag())) {}
};

/// `static_cast`, except that floating point to integer saturates and turns NaN into 0.
template <Number To, Number From>
constexpr To convert(From value) {
  if constexpr (AnyHalf<From> && !std::is_same_v<To, From>) {
    return convert<To>(+value);
  } else if constexpr (Complex<To> && Complex<From>) {
    return To(value);
  } else if constexpr (Complex<To>) {
    return To(static_cast<typename To::value_type>(value));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                       !std::is_same_v<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (__builtin_isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    return static_cast<To>(value);
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
  }
}

/// Whether the integer type has this very value.
template <std::integral To, Real From>
constexpr bool holds(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (AnyHalf<From>) {
    return holds<To>(+value);
  } else if constexpr (std::is_integral_v<From>) {
    return std::cmp_less_equal(+Limits::min(), +value) &&
           std::cmp_less_equal(+value, +Limits::max());
  } else {
    const From beyond = static_cast<From>(Bits{1} << (Limits::digits - 1)) * 2;
    return value < beyond && static_cast<From>(convert<To>(value)) == value;
  }
}

template <std::integral T>
constexpr T wrapping_negate(T a) {
  return static_cast<T>(Bits{0} - static_cast<Bits>(a));
}

template <std::integral T>
constexpr T total_divide(T a, T b) {
  if (b == 0) return 0;
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return wrapping_negate(a);
  return static_cast<T>(a / b);
}

template <std::integral T>
constexpr T total_modulo(T a, T b) {
  if (b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1))) return 0;
  return static_cast<T>(a % b);
}

}  // namespace onepass::detail::inline ir
