// Keeps pending graphs from growing with the steps of a loop.
#pragma once

#include "runtime/eval/node.hpp"

namespace onepass::detail::inline runtime {

/// Call on each new pending node. Evaluates work below it if the graph has grown too large, in
/// nodes or in memory that only the graph keeps alive.
void limit_growth(Node& node);

/// Call when an evaluation has stored so many bytes, which pending graphs may now keep alive.
void note_stored(std::int64_t bytes);

}  // namespace onepass::detail::inline runtime
