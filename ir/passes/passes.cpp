#include "ir/passes/passes.hpp"

#include "ir/core/strict_floats.hpp"

namespace onepass::detail::inline ir {

Function lower(const Function& function, bool optimize) {
  const StrictFloats strict;
  Function result = lower_halves(split_complex(function));
  if (optimize) {
    // Removing dead assignments and regions lets more reads be forwarded.
    result = remove_dead_code(simplify(result));
    if (result.contains(Op::variable)) result = remove_dead_code(simplify(result));
    // Twice, since the values carried the first time may let the second merge variables.
    for (int iteration = 0; iteration < 2 && result.contains(Op::loop); ++iteration)
      result = remove_dead_code(simplify(carry_values(result)));
  }
  verify(result);
  return result;
}

}  // namespace onepass::detail::inline ir
