#pragma once

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

constexpr bool ends_phase(Op op) { return op == Op::barrier || op == Op::reconverge; }

/// Adds a barrier after every few regions that hold conditional barriers, where no thread can
/// observe it. A phase holds all the code up to the barriers that it is sure to reach, so each of
/// many conditional barriers would otherwise start a phase with a copy of all the rest of the
/// kernel.
Function join_conditional_barriers(const Function& thread);

}  // namespace onepass::detail::inline ir
