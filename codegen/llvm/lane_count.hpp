// How many threads a body runs at once.
#pragma once

#include "codegen/llvm/machine.hpp"
#include "ir/passes/divergence.hpp"

namespace onepass::detail::inline codegen {

/// Whether a strided load is best done by loading whole vectors and shuffling out the lanes.
constexpr bool is_tiny_step(std::int64_t step) { return -4 <= step && step <= 4; }

struct LaneCount {
  unsigned lanes;
  /// The lanes of a narrower vector for the tail of a segment, or 0 if single elements are fast
  /// enough.
  unsigned tail_lanes;
  /// The width of the data that most of the time goes into.
  unsigned lane_bits;
};

LaneCount choose_lane_count(const Function& body, const Divergence& divergence, const Isa& isa,
                            LaneMapping mapping);

}  // namespace onepass::detail::inline codegen
