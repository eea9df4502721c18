// Turns part of each row into rows of their own, which are merged like pieces (Halide's `rfactor`).
// That gives lanes to a reduction that has too few results to fill them.
#pragma once

#include "ir/planner/nest.hpp"

namespace onepass::detail::inline ir {

struct Factoring {
  FusionGroup group;
  /// As `Nest::cells`: the new rows lie where the pieces of the old ones would.
  Sizes cells;
  /// How many new rows make an old one.
  Size ways;
  /// Set if a narrow matrix is read as a wider one: so many new rows have one more element.
  std::optional<Size> longer_rows{};
};

/// Null if it would not help.
std::optional<Factoring> factor(const Nest& nest, const CostModel& model);

}  // namespace onepass::detail::inline ir
