// A loop that never reads its state would otherwise build a graph without end. The cuts depend only
// on the graph, so they fall at the same places on each round and the kernels are used again.
#include <algorithm>

#include "runtime/evaluate.hpp"
#include "runtime/snapshot.hpp"

namespace onepass::detail {
namespace {

constexpr Id max_nodes = 4096;
constexpr std::int64_t max_bytes_kept = std::int64_t{256} << 20;
/// Charged to each node, so that the graph is also measured after this share of `max_nodes`.
constexpr std::int64_t node_charge = max_bytes_kept / (max_nodes / 4);

/// The nodes to evaluate: none, or the root and all other pending ones that something else holds.
/// Those are the rest of the loop's state, and would keep the whole history alive.
std::vector<NodePtr> find_cut(Node& root) {
  const Snapshot snapshot(std::array{&root}, 0);
  const Graph& graph = snapshot.graph();
  std::int64_t kept = 0;
  for (Id id = 0; id < graph.size(); ++id) {
    const Node& node = snapshot.node(id);
    if (graph[id].op == Op::buffer && !node.buffer->is_borrowed() && !snapshot.is_held_outside(id))
      kept += node.bytes();
  }
  std::vector<NodePtr> cut;
  if (graph.size() <= max_nodes && (kept <= max_bytes_kept || kept / 4 <= root.bytes())) return cut;
  for (Id id = 0; id < graph.size(); ++id) {
    Node& node = snapshot.node(id);
    if (graph[id].operand_count > 0 && !node.runs_anywhere && snapshot.is_held_outside(id))
      cut.emplace_back(&node);
  }
  return cut;
}

}  // namespace

void limit_growth(Node& node) {
  // A shared operand counts once for each way down to it, so this errs towards measuring early.
  std::int64_t growth = 0;
  for (const NodePtr& operand : node.operands.view()) {
    growth += node_charge + (operand->is_settled() ? std::min(operand->bytes(), max_bytes_kept)
                                                   : operand->unchecked_growth);
  }
  if (growth < max_bytes_kept) {
    node.unchecked_growth = growth;
    return;
  }
  const std::vector<NodePtr> cut = find_cut(node);
  std::vector<Node*> nodes(cut.size());
  std::ranges::transform(cut, nodes.begin(), &NodePtr::get);
  evaluate(nodes);
}

}  // namespace onepass::detail
