#include "frontend/array/distributions.hpp"

#include <cmath>
#include <numbers>
#include <ranges>

#include "ir/kernel/philox.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// Two words as a multiple of 2^-53 in [0, 1). Every step is exact, so all targets agree.
Value double_fraction(Value high, Value low) {
  const Value bits = shifted_left(low_half(high), 21) | shifted_right(low_half(low), 11);
  // More processors convert vectors of signed integers than of unsigned ones.
  const Value whole = bits.to(DType::int64).to(DType::float64);
  return whole * whole.like(0x1p-53);
}

/// The first `digits` bits of a word as a fraction.
Value float_fraction(Value word, int digits) {
  const Value bits = shifted_right(word.to(DType::uint32), 32 - digits);
  const Value whole = bits.to(DType::int32).to(DType::float32);
  return whole * whole.like(std::ldexp(1.0, -digits));
}

}  // namespace

Value uniform_from(const std::array<Value, 4>& words, DType type) {
  // A half gets only the digits that it has, since more might round up to 1.
  if (is_half(type)) return float_fraction(words[0], type == DType::float16 ? 11 : 8).to(type);
  return type == DType::float32 ? float_fraction(words[0], 24)
                                : double_fraction(words[0], words[1]);
}

/// The Box-Muller transform. Adding half a step to `u` keeps the logarithm's argument above 0, and
/// angles from -pi/2 to pi/2 give every sine once.
Value normal_from(const std::array<Value, 4>& words, DType type) {
  if (is_half(type)) return normal_from(words, DType::float32).to(type);
  const bool is_single = type == DType::float32;
  // A float near 0 can hold more than 24 bits of the word, and those lengthen the tails.
  const Value u = is_single ? float_fraction(words[0], 31) : double_fraction(words[0], words[1]);
  const Value v = is_single ? float_fraction(words[1], 24) : double_fraction(words[2], words[3]);
  const Value logarithm = primitive(Op::log, {u + u.like(is_single ? 0x1p-32 : 0x1p-54)});
  const Value radius = primitive(Op::sqrt, {primitive(Op::abs, {logarithm + logarithm})});
  return radius * primitive(Op::sin, {(v - v.like(0.5)) * v.like(std::numbers::pi)});
}

/// The four words as a fraction, times `range`, rounded down. With 128 bits, no integer's chance is
/// off by more than 2^-64 of itself.
Value integer_from(const std::array<Value, 4>& words, Value range) {
  // Long multiplication from the last word up, keeping only what is carried.
  Value carry = range.like(0);
  for (const Value word : words | std::views::reverse) {
    const Value low = low_half(word) * low_half(range) + low_half(carry);
    carry = low_half(word) * high_half(range) + high_half(carry) + high_half(low);
  }
  const Value any = shifted_left(words[0], 32) | low_half(words[1]);
  return select(range == range.like(0), any, carry);
}

}  // namespace onepass::detail::inline frontend
