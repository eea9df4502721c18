// What `evaluate` does depends on who else refers to each node, and changes as nodes materialise.
// So a dry run calls the real `evaluate`, on placeholder nodes that have the same references and
// history, but no memory.
#include "frontend/explain/dry_run.hpp"

#include <algorithm>
#include <unordered_map>

#include "frontend/array/nodes.hpp"
#include "runtime/eval/evaluate.hpp"
#include "runtime/eval/snapshot.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// Copies a node without its data. Another thread may be materialising the node, so the fields that
/// this changes are taken from the graph.
NodePtr placeholder(const Snapshot& snapshot, Id id, std::span<const NodePtr> earlier) {
  const Graph& graph = snapshot.graph();
  const Node& real = snapshot.node(id);
  NodePtr node = pending_node(graph[id].op, real.type, real.shape, real.target);
  node->roles = graph[id].roles & ~(role::output | role::expiring);
  node->payload = graph[id].payload;
  node->runs_anywhere = real.runs_anywhere;
  node->marks = real.marks;
  node->times_computed = real.times_computed.load(std::memory_order_relaxed);
  node->callee = snapshot.callee(id);
  node->strides = node->view_strides = graph.layout(id).strides;
  for (const Id operand : graph.operands(id)) node->operands.push_back(earlier[operand]);
  if (graph[id].operand_count == 0) node->state = Node::State::materialised;
  return node;
}

std::unordered_map<const Node*, std::string_view> array_names(const Request& request) {
  std::unordered_map<const Node*, std::string_view> names;
  for (const auto& [first, list] : request.names) {
    for (std::size_t i = 0; i < list.size(); ++i)
      names.try_emplace(&node_of(*request.arrays[first + i]), list[i]);
  }
  return names;
}

class DryRun {
 public:
  explicit DryRun(const Request& request) {
    std::vector<Node*> roots(request.arrays.size());
    std::ranges::transform(request.arrays, roots.begin(),
                           [](const ArrayBase* array) { return &node_of(*array); });
    const auto names = array_names(request);
    const Snapshot snapshot(roots, 0);
    const Graph& graph = snapshot.graph();

    std::vector<NodePtr> nodes;
    nodes.reserve(graph.size());
    std::unordered_map<const Node*, Node*> asked_for;
    std::unordered_map<const Buffer*, Id> memories;
    for (Id id = 0; id < graph.size(); ++id) {
      const Node& real = snapshot.node(id);
      nodes.push_back(placeholder(snapshot, id, nodes));
      if (snapshot.is_held_outside(id)) held_.push_back(nodes[id]);
      NodeFacts& facts = facts_[nodes[id].get()];
      facts.is_asked_for = graph[id].is(role::output);
      facts.scalar = real.scalar;
      facts.callee = snapshot.callee(id);
      if (facts.is_asked_for) asked_for[&real] = nodes[id].get();
      if (const auto name = names.find(&real); name != names.end()) facts.name = name->second;
      if (graph[id].op != Op::buffer) continue;
      facts.memory = memories.try_emplace(real.buffer.get(), id).first->second;
      facts.offset = layout_of(real).offset;
    }
    next_memory_ = graph.size();
    for (const Node* root : roots) {
      if (asked_for.contains(root)) roots_.push_back(asked_for[root]);
    }
  }

  std::deque<PlannedGraph> run(bool fast_math) {
    const DryRunHook hook = [&](Snapshot& snapshot, Target target) {
      plan_graph(snapshot, target);
    };
    evaluate(roots_, fast_math, &hook);
    return std::move(planned_graphs_);
  }

 private:
  void plan_graph(const Snapshot& snapshot, Target target) {
    PlannedGraph& planned = planned_graphs_.emplace_back(PlannedGraph{target, snapshot.graph()});
    const Graph& graph = planned.graph;
    planned.plan = plan(graph, backend_for(target).model(), &planned.groups);
    planned.first_memory = std::exchange(next_memory_, next_memory_ + planned.plan.array_count);
    planned.facts.reserve(graph.size());
    for (Id id = 0; id < graph.size(); ++id) planned.facts.push_back(facts_.at(&snapshot.node(id)));

    const auto materialise = [&](Id id, Id base, const Layout& layout) {
      NodeFacts& facts = facts_.at(&snapshot.node(id));
      facts.memory = planned.memory_of(base);
      facts.offset = layout.offset + (planned.is_input(base) ? planned.facts[base].offset : 0);
      snapshot.node(id).materialise(nullptr, Shape(layout.strides), 0);
    };
    for (const Alias& alias : planned.plan.aliases)
      materialise(alias.node, alias.base, alias.layout);
    for (Id id = 0; id < graph.size(); ++id) {
      Node& node = snapshot.node(id);
      if (node.is_materialised()) continue;
      if (graph[id].is(role::output)) materialise(id, id, row_major(node.shape));
      if (node.times_computed < UINT8_MAX) ++node.times_computed;
    }
  }

  std::vector<Node*> roots_;
  /// References that mimic those of the user's variables, and of pending work that is not asked
  /// for.
  std::vector<NodePtr> held_;
  std::unordered_map<const Node*, NodeFacts> facts_;
  Id next_memory_ = 0;
  std::deque<PlannedGraph> planned_graphs_;
};

}  // namespace

std::deque<PlannedGraph> dry_run(const Request& request) {
  return DryRun(request).run(request.fast_math);
}

}  // namespace onepass::detail::inline frontend
