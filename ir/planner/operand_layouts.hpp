// Where a node finds the elements of its operands.
#pragma once

#include "ir/planner/fusion.hpp"

namespace onepass::detail::inline ir {

/// The layout that maps the coordinates of a view or an elementwise node to an operand's elements.
Layout operand_layout(const Graph& graph, Id node, Id operand);

/// Looks through views for the array to read the node from. That is the node itself if it is
/// cheaper to store than the array under it. With `through_copies`, the base may also be the user's
/// own memory, or an `index`.
Alias find_base(const Graph& graph, Id node, bool through_copies);

/// Whether the elements that lie next to each other in a reduction's largest input belong to
/// different results.
bool runs_across_memory(const Graph& graph, Id reduction);

}  // namespace onepass::detail::inline ir
