// The passes over the kernel IR. Each makes a new function.
#pragma once

#include <set>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

/// Replaces each complex value by its real and imaginary parts, so that emitters need only real
/// arithmetic. Memory keeps its complex type: a load names one part, and a store gives both.
///
///   z = a + b  ->  z_re = a_re + b_re; z_im = a_im + b_im
Function split_complex(const Function& function);

/// Leaves halves only in moves, in `bit_cast`s, and in casts between `float16` and `float32`, so
/// that an emitter can hold them as 16-bit integers. Needs `split_complex` first.
///
///   int32(x), for a bfloat16  ->  int32(bit_cast<float32>(uint32(bit_cast<uint16>(x)) << 16))
Function lower_halves(const Function& function);

/// Writes out the casts that `lower_halves` leaves, for a processor that has no instructions for
/// them.
Function emulate_float16(const Function& function);

/// Value numbering: computes equal expressions once, replaces a read of a variable by the value
/// that the variable is known to hold, and drops the code after a jump.
///
///   v = a + b; x = read v; y = b + a; f(x, y)  ->  t = a + b; v = t; f(t, t)
Function number_values(const Function& function);

/// Does what `number_values` does, and also merges equal loads of read-only memory, folds
/// constants, applies integer identities, and contracts `fast_math` products and sums into `fma`.
/// It turns small powers into products and roots. Only those and `fast_math` results may change.
///
///   i * (3 - 2) + 0  ->  i
Function simplify(const Function& function);

/// Computes a value at the end of the previous iteration and carries it in a variable, if that
/// iteration computes it anyway or if one variable then replaces several. The function must have
/// been through `simplify`, and needs it again to merge the equal products.
///
///   loop { x = x * x + c; if (x * x > 4) leave; }
///     ->  s = x * x; loop { x = s + c; s = x * x; if (s > 4) leave; }
Function carry_values(const Function& function);

/// Guards each load of shared or local memory that only one arm of a selection needs, so that the
/// load is skipped when the other arm is taken. `with_writable` adds the buffers that are written.
///
///   where(c, load s[i], 0)  ->  where(c, load s[i] if c, 0)
Function guard_loads(const Function& function, bool with_writable = false);

/// Lowers each `subscript` of a traced kernel. With `raises`, a load at a bad index is skipped,
/// and the thread fails once a write or a branch depends on it. Without `raises` nothing fails,
/// and only the loads that a selection may discard are guarded. `finds_races` is for a target that
/// must not read what the thread does not need.
///
///   x = load a[subscript(i, n)]; store x
///     ->  bad = i < 0 or i >= n; x = load a[i] if not bad; if (bad) fail; store x
Function check_bounds(const Function& function, bool raises, bool finds_races = false);

/// Does the arithmetic on 8-bit and 16-bit data in as few bits as give the same results, which fits
/// more lanes into a register than C++'s `int` would.
///
///   uint8(int32(a) + int32(b))  ->  a + b, for a and b of type uint8
Function narrow_integers(const Function& function);

/// Spells out `flag::flush_denormals`, for a target that has no such mode, or a function in which
/// only some of the arithmetic has it.
///
///   a * b flush_denormals  ->  flush(flush(a) * flush(b)), where flush(x) = |x| < min ? ±0 : x
Function flush_in_software(const Function& function);
/// Whether the function has `flag::flush_denormals` on all its floating-point arithmetic.
bool flushes_throughout(const Function& function);

/// Removes the stores that put back what was loaded from the same place, as the unchanged fields of
/// a struct do. It looks only at the `memories`, in a function that has been through
/// `number_values`.
///
///   x = load a[i]; store a[i], x  ->  x = load a[i]
Function remove_idle_stores(const Function& function, const std::set<Id>& memories);

/// Unrolls the loops in which each SIMD lane walks along a row of its own. The loads of several
/// iterations then come together, and so do the stores, so that a back end can move whole pieces of
/// the rows and transpose them. The function must have been through `simplify`.
///
///   for i: b[r, i] = f(a[r, i])
///     ->  for i by 2: x = a[r, i]; y = a[r, i + 1]; b[r, i] = f(x); b[r, i + 1] = f(y)
Function unroll_row_loops(const Function& function);

/// For each instruction, whether it is live: whether an effect, such as a store, depends on it.
std::vector<bool> find_live(const Function& function);

/// Removes the values, variables and whole regions that are not live.
Function remove_dead_code(const Function& function);

/// The pipeline from a recorded function to one that a back end takes: `split_complex` and
/// `lower_halves`, then with `optimize` the passes `simplify`, `remove_dead_code` and
/// `carry_values`, and last `verify`.
Function lower(const Function& function, bool optimize);

}  // namespace onepass::detail::inline ir
