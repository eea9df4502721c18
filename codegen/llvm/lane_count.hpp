// How many threads a body runs at once.
#pragma once

#include "codegen/llvm/machine.hpp"
#include "ir/passes/divergence.hpp"

namespace onepass::detail::inline codegen {

/// Up to here it pays to load the elements between the lanes too, and then to pick.
constexpr bool is_tiny_step(std::int64_t step) { return -4 <= step && step <= 4; }

struct LaneCount {
  unsigned lanes;
  /// For what is left of a run, if single elements would take too long. Otherwise 0.
  unsigned tail_lanes;
  /// The width of the data that most of the time goes into.
  unsigned lane_bits;
};

LaneCount choose_lane_count(const Function& body, const Divergence& divergence, const Isa& isa,
                            Lineup lineup);

}  // namespace onepass::detail::inline codegen
