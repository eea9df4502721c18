// What operators and casts must give: the C++ compiler's answer, wherever C++ defines one.
#pragma once

#include <onepass/detail/op.hpp>
#include <optional>

#include "support/values.hpp"

namespace onepass::test {

using detail::Op;

inline constexpr std::array unary_operators{Op::promote, Op::negate, Op::bit_not, Op::logical_not};
inline constexpr std::array bit_counts{Op::popcount, Op::countl_zero, Op::countr_zero};
inline constexpr std::array binary_operators{
    Op::add,    Op::subtract,   Op::multiply,   Op::divide,        Op::modulo,      Op::bit_and,
    Op::bit_or, Op::bit_xor,    Op::shift_left, Op::shift_right,   Op::equal,       Op::not_equal,
    Op::less,   Op::less_equal, Op::greater,    Op::greater_equal, Op::logical_and, Op::logical_or};

struct Typed {
  DType type;
  Exact value = 0;
};

/// Nothing if the operator does not take these types.
std::optional<Typed> oracle(Op op, Typed a);
std::optional<Typed> oracle(Op op, Typed a, Typed b);

/// For operators that do take them.
DType oracle_type(Op op, DType a, DType b);
Exact oracle_value(Op op, Typed a);
Exact oracle_value(Op op, Typed a, Typed b);

Exact oracle_cast(Exact value, DType from, DType to);
/// `Exact` does not keep the bits of a NaN.
Exact oracle_bit_cast(Exact value, DType from, DType to);

}  // namespace onepass::test
