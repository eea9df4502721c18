// The numbers of traced code, in plain C++.
#pragma once

#include "program.hpp"

namespace onepass::fuzz {

struct Number : Typed {
  /// It came from a read out of range.
  bool is_poisoned = false;
  /// It is no `Expr` and no element of an array.
  bool is_plain = false;

  [[nodiscard]] Number to(DType other) const {
    return {{other, test::oracle_cast(value, type, other)}, is_poisoned};
  }
  /// The same bits.
  [[nodiscard]] Number as(DType other) const;
};

inline Number integer(std::int64_t value, DType type = DType::int64) {
  return {{type, Exact(value)}};
}

/// `where`, `&&` and `||` drop the poison of what they do not choose.
Number compute(Op op, std::span<const Number> in);

/// Under `flush_denormals`, arithmetic and conversions take subnormal numbers for zero, and copies
/// keep them.
Number converted_flushing(const Number& x, DType type);
Number compute_flushing(Op op, std::span<const Number> in);

}  // namespace onepass::fuzz
