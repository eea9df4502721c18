// Cuts an elementwise fusion group into parts, each of which becomes a stage. One loop over
// hundreds of columns defeats prefetchers, the TLB and the compiler, so each stage touches few
// streams of memory. The cuts depend only on local structure, so a graph that repeats itself gives
// stages that repeat too.
#pragma once

#include <vector>

#include "ir/graph/graph.hpp"

namespace onepass::detail::inline ir {

struct Part {
  /// In the graph's order.
  std::vector<Id> nodes;
  /// The arrays that the part takes from memory or from earlier parts.
  std::vector<Id> reads;
  std::uint32_t chain = 0;
};

/// Partitions the graph of a `FusionGroup`. Each part comes soon after the parts that it reads, and
/// the parts of a chain are neighbours.
std::vector<Part> partition(const Graph& graph);

}  // namespace onepass::detail::inline ir
