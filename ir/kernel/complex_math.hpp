// The arithmetic and functions of <complex>, written in real IR.
#pragma once

#include "ir/kernel/builder.hpp"

namespace onepass::detail::inline ir {

/// A complex or real number. A real number has a null `imag`, which gives other results than a zero
/// one where infinity or -0 is involved.
struct Parts {
  Value real;
  Value imag{};
};

/// `op` takes one or two operands, and at least one is complex. The result may be real.
Parts complex_apply(Op op, Parts a, Parts b);

}  // namespace onepass::detail::inline ir
