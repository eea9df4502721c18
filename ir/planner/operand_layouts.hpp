// Where a node finds the elements of its operands.
#pragma once

#include "ir/planner/fusion.hpp"

namespace onepass::detail::inline ir {

/// From a view's or an elementwise node's coordinates to those of an operand.
Layout operand_layout(const Graph& graph, Id node, Id operand);

/// The array that the node is a view of, unless the node is cheaper to store than that. With
/// `through_copies` this may be the user's own memory, or an `index`.
Alias find_base(const Graph& graph, Id node, bool through_copies);

/// Whether the elements that lie next to each other in a reduction's largest input belong to
/// different results.
bool runs_across_memory(const Graph& graph, Id reduction);

}  // namespace onepass::detail::inline ir
