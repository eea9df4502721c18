// Fusion: from an array graph to the fewest launches that compute its outputs.
#pragma once

#include <vector>

#include "ir/graph.hpp"
#include "ir/kernel.hpp"

namespace onepass::detail {

/// What the planner must know about a target.
struct CostModel {
  /// False gives each operation its own launch, and leaves the IR unoptimised.
  bool fuses = true;
  /// Whether a launch has rows, so that the outer coordinates are worked out once for each.
  /// Otherwise its height is 1, and every element finds its own.
  bool has_rows = true;
  std::uint32_t max_scratch_slots = 0;
};

/// An argument that only the runtime knows: a node's address, or a scalar's bits.
struct Binding {
  std::uint32_t slot;
  Id node;
};

/// A node that a launch puts in memory.
struct Result {
  Id node;
  /// An expiring input whose memory it may take over.
  Id reuses = no_id;
};

struct Launch {
  Kernel kernel;
  Extent extent;
  /// Extents, strides and scratch slots, with holes for the bindings.
  std::vector<std::uint64_t> arguments;
  std::vector<Binding> bindings;
  std::vector<Id> inputs;
  std::vector<Result> results;
  /// Results of this and earlier launches that are not outputs, and that no later launch reads.
  std::vector<Id> expired;
  /// The size of all inputs and results.
  std::int64_t bytes = 0;
};

std::vector<Launch> plan(const Graph& graph, const CostModel& model);

}  // namespace onepass::detail
