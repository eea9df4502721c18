// Keeps pending graphs from growing with the steps of a loop.
#pragma once

#include <vector>

#include "runtime/eval/snapshot.hpp"

namespace onepass::detail::inline runtime {

/// Call on each new pending node. Evaluates it if the graph below has grown too large, in nodes or
/// in memory that only the graph keeps alive.
void limit_growth(Node& node);

/// Call when the snapshot has been evaluated.
void note_computed(const Snapshot& snapshot);

/// The other pending arrays that had better be stored too: reductions and scans that will be wanted
/// again, and the rest of a loop's state, whose history the snapshot would compute once more.
std::vector<NodePtr> find_lagging_state(const Snapshot& snapshot);

}  // namespace onepass::detail::inline runtime
