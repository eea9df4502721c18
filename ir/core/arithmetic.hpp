// The value of every primitive op on plain numbers. Constant folding and the interpreter use it,
// and the emitters must agree with it.
#pragma once

#include "ir/core/types.hpp"

namespace onepass::detail::inline ir {

using Evaluator = Bits (*)(Bits, Bits, Bits);

/// `operand` is the type of the first operand, and `result` matters only to a cast.
Evaluator evaluator(Op op, DType operand, DType result);

Bits convert_bits(Bits bits, DType from, DType to);

/// A zero of the same sign in place of a subnormal number.
Bits flush_denormal(Bits bits, DType type);

/// The gamma functions, computed in `long double`. The C library's double versions can be off by
/// more than 4 ulp, and its `lgamma` writes to a global.
double accurate_tgamma(double x);
double accurate_lgamma(double x);

/// The real number, if powers by it are computed with products and square roots, and otherwise 0.
/// Those err by at most three roundings, which `pow` may.
float product_exponent(Bits bits, DType type);

}  // namespace onepass::detail::inline ir
