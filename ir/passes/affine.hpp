// Integers as affine forms: sums of multiples of unknowns, which are called atoms.
#pragma once

#include <map>

#include "ir/core/types.hpp"

namespace onepass::detail::inline ir {

/// Wide enough that the arithmetic on forms which are `is_modest` never overflows.
__extension__ using Int128 = __int128;

constexpr Int128 absolute(Int128 x) { return x < 0 ? -x : x; }

/// Rounds down. The divisor is positive.
constexpr Int128 floor_quotient(Int128 x, Int128 divisor) {
  return x / divisor - (x % divisor < 0 ? 1 : 0);
}

/// Includes both ends.
struct Interval {
  Int128 least = 0;
  Int128 most = 0;

  /// All values of an integer type.
  static Interval of(DType type);

  [[nodiscard]] bool is_point() const { return least == most; }
  [[nodiscard]] bool lies_in(Interval other) const {
    return other.least <= least && most <= other.most;
  }
  bool operator==(const Interval&) const = default;
};

Interval operator+(Interval a, Interval b);
Interval operator*(Interval a, Int128 factor);

using Atom = std::uint32_t;

struct Affine {
  Int128 constant = 0;
  /// The coefficient of each atom. None is 0.
  std::map<Atom, Int128> terms{};

  static Affine of(Atom atom) { return {0, {{atom, 1}}}; }

  [[nodiscard]] Int128 coefficient(Atom atom) const;
  /// This form plus `factor` times the other.
  [[nodiscard]] Affine plus(const Affine& other, Int128 factor = 1) const;
  [[nodiscard]] bool is_modest() const;
  bool operator==(const Affine&) const = default;
};

/// The largest coefficient of a modest form, and the largest factor that one may take.
inline constexpr Int128 max_coefficient = Int128{1} << 40;

}  // namespace onepass::detail::inline ir
