// The columns of a narrow matrix are too few to fill a vector, or a page. Read as a matrix with
// wider rows, each of which holds several of its own, it has many columns, and each is a piece of
// an old one.
#pragma once

#include "ir/planner/fusion.hpp"

namespace onepass::detail::inline ir {

struct Interleaving {
  /// Over the whole wide rows.
  FusionGroup group;
  /// How many old rows are in one.
  std::int64_t ways;
  /// The elements that are left for one more.
  std::int64_t leftover;
};

/// `largest` has the strides of the group's largest input. Null if this would not help.
std::optional<Interleaving> interleave(const FusionGroup& group, const Shape& largest);

}  // namespace onepass::detail::inline ir
