// A dry run takes the real snapshots and makes the real plans, but launches nothing.
#include "frontend/explain/dry_run.hpp"

#include <unordered_map>

#include "frontend/array/nodes.hpp"
#include "runtime/device/device.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline frontend {
namespace {

class DryRun {
 public:
  explicit DryRun(const Request& request) {
    for (const auto& [first, list] : request.names) {
      for (std::size_t i = 0; i < list.size(); ++i)
        names_.try_emplace(&node_of(*request.arrays[first + i]), list[i]);
    }
    std::vector<Node*> roots(request.arrays.size());
    std::ranges::transform(request.arrays, roots.begin(),
                           [](const ArrayBase* array) { return &node_of(*array); });
    const DryRunHook hook = [&](const Snapshot& snapshot, Target target) { add(snapshot, target); };
    evaluate(roots, request.mode, &hook);
  }

  std::deque<PlannedGraph> planned_graphs;

 private:
  void add(const Snapshot& snapshot, Target target) {
    PlannedGraph& planned = planned_graphs.emplace_back(PlannedGraph{target, snapshot.graph()});
    const Graph& graph = planned.graph;
    std::unordered_map<const Buffer*, Id> memories;
    for (Id id = 0; id < graph.size(); ++id) {
      const Node& node = snapshot.node(id);
      NodeFacts& facts = planned.facts.emplace_back();
      facts.is_asked_for = snapshot.is_root(id);
      facts.scalar = node.scalar;
      facts.callee = snapshot.callee(id);
      if (const auto name = names_.find(&node); name != names_.end()) facts.name = name->second;
      if (graph[id].op != Op::buffer) continue;
      facts.memory = memories.try_emplace(node.buffer.get(), next_memory_ + id).first->second;
      facts.offset = layout_of(node).offset;
    }
    plan_with_bodies(planned);
  }

  void plan_with_bodies(PlannedGraph& planned) {
    planned.plan = plan(planned.graph, backend_for(planned.target).model(), &planned.groups);
    planned.first_memory = std::exchange(next_memory_, next_memory_ + planned.plan.array_count);
    for (const Launch& launch : planned.plan.launches) {
      if (!launch.invocation) continue;
      const Subgraph& subgraph = *launch.invocation->subgraph;
      const auto [entry, is_new] = planned.bodies.try_emplace(&subgraph);
      if (!is_new) continue;
      entry->second = std::make_unique<PlannedGraph>(PlannedGraph{planned.target, subgraph.graph});
      PlannedGraph& body = *entry->second;
      body.facts.resize(body.graph.size());
      for (Id id = 0; id < body.graph.size(); ++id) {
        body.facts[id].is_asked_for = body.graph[id].is(role::output);
        body.facts[id].memory = next_memory_ + id;
      }
      for (std::size_t i = 0; i < subgraph.arguments.size(); ++i) {
        const Id operand = launch.invocation->operands[i].array;
        if (operand < planned.facts.size())
          body.facts[subgraph.arguments[i]].scalar = planned.facts[operand].scalar;
      }
      for (const auto& [id, number] : subgraph.numbers) body.facts[id].scalar = number;
      plan_with_bodies(body);
    }
  }

  std::unordered_map<const Node*, std::string_view> names_;
  Id next_memory_ = 0;
};

}  // namespace

std::deque<PlannedGraph> dry_run(const Request& request) {
  return std::move(DryRun(request).planned_graphs);
}

}  // namespace onepass::detail::inline frontend
