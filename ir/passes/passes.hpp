// The passes over the kernel IR. Each makes a new function.
#pragma once

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

/// Splits complex values into their parts, so that emitters know only real arithmetic. Memory keeps
/// its complex type: a load names one part, and a store gives both.
Function split_complex(const Function& function);

/// Gives equal values one number, and replaces reads of variables by what they are known to hold.
Function number_values(const Function& function);

/// Numbers values and folds constants. The results keep their bits, unless they are `fast_math`.
Function simplify(const Function& function);

/// Moves work on a loop's state into the pass before, if that pass does it anyway or if it leaves
/// less state to carry: the products in `z = z * z + c; if (norm(z) > 4) ...`. The function is
/// simplified.
Function carry_values(const Function& function);

/// Skips the reads of shared and local memory that only the untaken arm of a selection needs.
Function guard_loads(const Function& function);

/// Turns each `subscript` of a traced kernel into masked loads and, if it `raises`, into `fail`s.
/// Otherwise only the reads that a selection may discard stay masked.
Function check_bounds(const Function& function, bool raises);

/// Does the arithmetic on 8-bit and 16-bit data in as few bits as give the same results, which fits
/// more lanes into a register than C++'s `int` would.
Function narrow_integers(const Function& function);

/// For each instruction, whether an effect depends on it.
std::vector<bool> find_live(const Function& function);

/// Drops what no effect depends on: values, variables and whole regions.
Function remove_dead_code(const Function& function);

/// The whole way from what was recorded to what a back end takes.
Function lower(const Function& function, bool optimize);

}  // namespace onepass::detail::inline ir
