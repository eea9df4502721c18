// How many threads a body runs at once.
#pragma once

#include "codegen/llvm/machine.hpp"
#include "ir/passes/divergence.hpp"

namespace onepass::detail::inline codegen {

/// Whether a strided load is best done by loading whole vectors and shuffling out the lanes.
constexpr bool is_tiny_step(std::int64_t step) { return -4 <= step && step <= 4; }

/// Whether one instruction loads or stores the consecutive elements that a mask picks.
inline bool has_masked_access(const Isa& isa, DType type) {
  return !is_complex(type) && (isa.is_avx512 || (isa.vector_bits == 256 && size_of(type) >= 4));
}

/// How the elements after a segment's last whole vector are done.
enum class Tail : std::uint8_t {
  /// In narrower vectors, if there are `tail_lanes`, and then one by one.
  elements,
  /// In vectors under a mask.
  masked,
  /// As `masked`, but a lone element, such as a row of a grid's edge column, takes scalar code.
  masked_or_single,
  /// As `masked`, and there is no other copy of the body: the whole segment is its tail.
  everything,
};

struct LaneCount {
  unsigned lanes;
  Tail tail;
  /// The lanes of the tail's vectors, or 0 if single elements are fast enough.
  unsigned tail_lanes;
  /// The width of the data that most of the time goes into.
  unsigned lane_bits;
};

LaneCount choose_lane_count(const Function& body, const Divergence& divergence, const Isa& isa,
                            LaneMapping mapping);

}  // namespace onepass::detail::inline codegen
