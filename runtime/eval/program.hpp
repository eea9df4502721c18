// A program is a plan with its kernels compiled. A graph seen before is not planned again.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "ir/planner/plan.hpp"
#include "runtime/device/device.hpp"

namespace onepass::detail::inline runtime {

struct Program : Plan {
  /// One of the two is null.
  struct Step {
    std::shared_ptr<const StagesProgram> kernel;
    std::shared_ptr<const Program> body;
  };

  /// What it was made from, and the hashes of that graph's callees, which may be gone by now.
  Graph graph;
  std::vector<Hash> callees;
  /// All outputs of that graph.
  std::vector<Id> roots;
  /// By launch.
  std::vector<Step> steps;
  /// The nodes whose memory or value the launches need from the caller, and the outputs that they
  /// compute.
  std::vector<Id> inputs;
  std::vector<Id> outputs;
  /// Whether an index is checked, here or in a subgraph.
  bool may_fail = false;
  /// Whether it has a loop, here or in a subgraph.
  bool has_loops = false;
  /// Whether an input may be copied or passed to a subgraph.
  bool passes_inputs = false;
};

/// Valid until the thread's next call.
const Program& program_for(const Graph& graph, Target target, Device& device);
/// The first of the thread's last few programs that `suits`, or null. Valid until the thread's next
/// `program_for`.
const Program* find_recent(Device& device, const std::function<bool(const Program&)>& suits);

}  // namespace onepass::detail::inline runtime
