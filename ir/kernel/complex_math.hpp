// The arithmetic and functions of <complex>, written in real IR.
#pragma once

#include "ir/kernel/builder.hpp"

namespace onepass::detail::inline ir {

/// A real number has no imaginary part, which differs from a zero one next to infinity and -0.
struct Parts {
  Value real;
  Value imag{};
};

/// `op` takes one or two operands, and at least one is complex. The result may be real.
Parts complex_apply(Op op, Parts a, Parts b);

}  // namespace onepass::detail::inline ir
