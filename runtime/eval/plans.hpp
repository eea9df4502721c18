// A graph seen before, with the same shapes, is not planned or compiled again.
#pragma once

#include <memory>
#include <vector>

#include "runtime/device/device.hpp"

namespace onepass::detail::inline runtime {

struct CompiledPlan : Plan {
  /// By launch.
  std::vector<std::shared_ptr<const StagesProgram>> programs;
};

std::shared_ptr<const CompiledPlan> compiled_plan(const Graph& graph, Target target,
                                                  Device& device);

/// A complex number takes two slots.
inline void bind_scalar(const Scalar& scalar, std::uint64_t* slots) {
  slots[0] = scalar.bits;
  if (is_complex(scalar.type)) slots[1] = scalar.imaginary_bits;
}

}  // namespace onepass::detail::inline runtime
