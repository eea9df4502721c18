// Splits a fusion group at the edges of its piecewise terms. Each *cell* is a box of the index
// space in which every such term is just one of its operands, so it needs no select and no modulo.
//
//   concatenate({a, b}) + c   becomes   a + c[:n]   and   b + c[n:]
#pragma once

#include "ir/planner/fusion.hpp"

namespace onepass::detail::inline ir {

/// Fills `group.cells`, if the group has a `patch` or a `join`.
void split_into_cells(FusionGroup& group);

/// Removes from each cell the result `array` if it only repeats its base there.
void drop_unchanged(FusionGroup& group, Id array);
/// Whether a result of a cell only repeats its base.
bool is_unchanged(const FusionGroup& cell, Id result);

void put_largest_first(std::vector<FusionGroup>& cells);

}  // namespace onepass::detail::inline ir
