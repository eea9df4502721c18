// Floating-point numbers of 16 bits. They only store values, and compute as `float`.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace onepass {

namespace detail::inline ir {

/// A sign, so many bits of exponent, and a fraction, as in IEEE 754. Conversions work on the bits,
/// so no rounding mode or flushing to zero affects them.
template <int exponent_bits>
class Half {
 public:
  Half() = default;

  /// Rounds once, to the nearest, and ties to even.
  template <class T>
    requires std::is_floating_point_v<T> || (std::is_integral_v<T> && sizeof(T) <= 8)
  constexpr Half(T value) : bits_(encoded(value)) {}

  /// Exact.
  constexpr operator float() const {
    std::uint32_t size = bits_ & (sign - 1);
    if (exponent_bits == 8) {
      size <<= 16;
    } else if (size < unit) {
      size = std::bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
    } else {
      size = (size << 13) + ((size < infinity ? 127U - bias : 255U - 31) << 23);
    }
    return std::bit_cast<float>((bits_ & sign) << 16 | size);
  }

  constexpr Half& operator+=(auto x) { return *this = *this + x; }
  constexpr Half& operator-=(auto x) { return *this = *this - x; }
  constexpr Half& operator*=(auto x) { return *this = *this * x; }
  constexpr Half& operator/=(auto x) { return *this = *this / x; }
  constexpr Half& operator++() { return *this += 1; }
  constexpr Half& operator--() { return *this -= 1; }
  constexpr Half operator++(int) { return replaced_by(*this + 1); }
  constexpr Half operator--(int) { return replaced_by(*this - 1); }

 private:
  friend struct std::numeric_limits<Half>;

  static constexpr int fraction_bits = 15 - exponent_bits;
  static constexpr int bias = (1 << (exponent_bits - 1)) - 1;
  // Bit patterns. `unit` is the exponent's lowest bit, and so the least normal number.
  static constexpr std::uint32_t sign = 0x8000;
  static constexpr std::uint32_t unit = 1U << fraction_bits;
  static constexpr std::uint32_t infinity = sign - unit;

  constexpr Half replaced_by(Half next) {
    const Half before = *this;
    *this = next;
    return before;
  }

  /// The bits of the number that is nearest to `significand * 2^exponent`.
  static constexpr std::uint32_t nearest(std::uint64_t significand, int exponent) {
    if (significand == 0) return 0;
    const int zeros = std::countl_zero(significand);
    const int field = exponent + 63 - zeros + bias;
    if (field > 2 * bias) return infinity;
    const int dropped = 63 - fraction_bits + (field < 1 ? 1 - field : 0);
    if (dropped > 64) return 0;
    const std::uint64_t kept = significand << zeros >> (dropped - 1) >> 1;
    const std::uint64_t rest = significand << zeros << (64 - dropped);
    const bool goes_up = (rest | (kept & 1)) > std::uint64_t{1} << 63;
    // The leading bit adds to the exponent, and so does a carry out of the fraction.
    return (field < 1 ? 0 : (field - 1) * unit) + static_cast<std::uint32_t>(kept) + goes_up;
  }

  template <class T>
  static constexpr std::uint16_t encoded(T value) {
    if constexpr (std::is_integral_v<T>) {
      const auto word = static_cast<std::uint64_t>(+value);
      const bool is_negative = std::is_signed_v<T> && word >> 63 != 0;
      return static_cast<std::uint16_t>(is_negative ? sign | nearest(-word, 0) : nearest(word, 0));
    } else if constexpr (sizeof(T) > sizeof(double)) {
      // Rounding to odd first cannot make a tie.
      const auto near = static_cast<double>(value);
      auto word = std::bit_cast<std::uint64_t>(near);
      if (value < near || near < value) word = (word - ((value < near) == (value > 0))) | 1;
      return encoded(std::bit_cast<double>(word));
    } else {
      using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
      constexpr int own_bits = std::numeric_limits<T>::digits - 1;
      constexpr int own_bias = std::numeric_limits<T>::max_exponent - 1;
      const auto word = std::bit_cast<Word>(value);
      const Word fraction = word & ((Word{1} << own_bits) - 1);
      const auto field = static_cast<int>(word << 1 >> (own_bits + 1));
      // A NaN keeps the start of its payload, and becomes quiet.
      const Word size =
          field > 2 * own_bias
              ? infinity | (fraction != 0 ? unit / 2 : 0) | fraction >> (own_bits - fraction_bits)
              : nearest(field == 0 ? fraction * 2 : fraction | Word{1} << own_bits,
                        field - own_bias - own_bits);
      return static_cast<std::uint16_t>((word >> (8 * sizeof(T) - 16) & sign) | size);
    }
  }

  std::uint16_t bits_;
};

}  // namespace detail::inline ir

/// IEEE 754's binary16: 11 significant bits, up to 65504.
using float16 = detail::Half<5>;
/// The upper half of a `float`: 8 significant bits, and the same range.
using bfloat16 = detail::Half<8>;

}  // namespace onepass

template <int exponent_bits>
struct std::numeric_limits<onepass::detail::Half<exponent_bits>> {
 private:
  using T = onepass::detail::Half<exponent_bits>;
  static constexpr T with(std::uint32_t bits) {
    return std::bit_cast<T>(static_cast<std::uint16_t>(bits));
  }

 public:
  static constexpr bool is_specialized = true;
  static constexpr bool is_signed = true;
  static constexpr bool is_integer = false;
  static constexpr bool is_exact = false;
  static constexpr bool is_bounded = true;
  static constexpr bool is_modulo = false;
  static constexpr bool is_iec559 = exponent_bits == 5;
  static constexpr bool has_infinity = true;
  static constexpr bool has_quiet_NaN = true;
  static constexpr bool has_signaling_NaN = true;
  static constexpr auto has_denorm = std::numeric_limits<float>::has_denorm;
  static constexpr bool has_denorm_loss = false;
  static constexpr bool traps = false;
  static constexpr bool tinyness_before = false;
  static constexpr std::float_round_style round_style = std::round_to_nearest;

  static constexpr int radix = 2;
  static constexpr int digits = T::fraction_bits + 1;
  static constexpr int min_exponent = 2 - T::bias;
  static constexpr int max_exponent = T::bias + 1;
  // 0.301 is the decimal logarithm of 2.
  static constexpr int digits10 = (digits - 1) * 301 / 1000;
  static constexpr int max_digits10 = digits * 301 / 1000 + 2;
  static constexpr int min_exponent10 = (min_exponent - 1) * 301 / 1000;
  static constexpr int max_exponent10 = max_exponent * 301 / 1000;

  static constexpr T min() noexcept { return with(T::unit); }
  static constexpr T max() noexcept { return with(T::infinity - 1); }
  static constexpr T lowest() noexcept { return with(T::sign | (T::infinity - 1)); }
  static constexpr T epsilon() noexcept { return with((T::bias - T::fraction_bits) * T::unit); }
  static constexpr T round_error() noexcept { return 0.5F; }
  static constexpr T denorm_min() noexcept { return with(1); }
  static constexpr T infinity() noexcept { return with(T::infinity); }
  static constexpr T quiet_NaN() noexcept { return with(T::infinity | T::unit / 2); }
  static constexpr T signaling_NaN() noexcept { return with(T::infinity | T::unit / 4); }
};
