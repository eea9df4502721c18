// One launch is not one loop. A loop over hundreds of columns defeats prefetchers, the TLB and the
// compiler, so the work is cut into stages that each touch few streams of memory. The cuts depend
// only on local structure, so a graph that repeats itself gives stages that repeat too.
#pragma once

#include <vector>

#include "ir/graph/graph.hpp"

namespace onepass::detail::inline ir {

struct Part {
  /// In the graph's order.
  std::vector<Id> nodes;
  /// The arrays that it takes from memory or from earlier parts.
  std::vector<Id> reads;
  std::uint32_t chain = 0;
};

/// Takes the graph of a `FusionGroup`. Each part comes soon after those that it reads, and the parts of a
/// chain are neighbours.
std::vector<Part> partition(const Graph& graph);

}  // namespace onepass::detail::inline ir
