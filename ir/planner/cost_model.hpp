// What the planner must know about a target.
#pragma once

#include "ir/planner/schedule.hpp"

namespace onepass::detail::inline ir {

/// Shorter rows would not fill a vector.
inline constexpr std::int64_t least_row = 16;

/// From this many elements on, a launch gets code of its own for a tiny width or stride.
inline constexpr std::int64_t least_specialised = 1 << 14;

struct CostModel {
  /// False gives each operation its own launch, and leaves the IR unoptimised.
  bool fuses = true;
  /// Whether a launch has rows, so that the outer coordinates are computed once for each row.
  /// Otherwise its height is 1, and every element computes all its coordinates.
  bool has_rows = true;
  std::uint32_t max_scratch_slots = 0;
  /// The most threads that share a scratch slot, if slots can hold whole rows of a reduction.
  /// Otherwise 0.
  std::int64_t scratch_lanes = 0;
  /// The longest row for one subgroup to keep to itself when there are few rows. Longer rows are
  /// better cut into pieces.
  std::int64_t longest_held_row = 0;
  Schedule (*schedule)(const RowWork& work) = schedule_in_order;
};

}  // namespace onepass::detail::inline ir
