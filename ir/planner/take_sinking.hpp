// Sinks a `take` towards the leaves. A `take` reads its table from memory. To pick a few rows of a
// vast pending table, such as an expression over sliding windows, it is cheaper to pick from the
// table's inputs and compute only those rows.
#pragma once

#include "ir/graph/graph.hpp"

namespace onepass::detail::inline ir {

/// Adds a `take`, or nodes that give the same.
Id add_take(Graph& graph, const GraphNode& take, std::span<const Id> operands, const Sizes& shape);

}  // namespace onepass::detail::inline ir
