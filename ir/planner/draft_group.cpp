#include "ir/planner/draft_group.hpp"

#include <queue>
#include <ranges>

namespace onepass::detail::inline ir {

void extend(Layout& layout, const Shape& shape) {
  while (layout.strides.size() < shape.size()) layout.strides.push_back(0);
  layout.shape = shape;
}

// A topological sort that prefers the latest ready group. Groups were made from the outputs
// backwards, so this keeps results near their readers. A group that writes many temporaries waits
// until the other groups have consumed what they can.
std::vector<Id> producers_first(std::span<const DraftGroup> groups) {
  std::vector<std::size_t> waits(groups.size(), 0);
  for (const DraftGroup& group : groups) {
    for (const Id reader : group.readers) ++waits[reader];
  }
  std::priority_queue<std::pair<bool, Id>> ready;
  const auto add = [&](Id group) { ready.emplace(!groups[group].written.are_enough(), group); };
  for (Id group = 0; group < groups.size(); ++group) {
    if (waits[group] == 0) add(group);
  }
  std::vector<Id> order;
  while (!ready.empty()) {
    order.push_back(ready.top().second);
    ready.pop();
    for (const Id reader : groups[order.back()].readers) {
      if (--waits[reader] == 0) add(reader);
    }
  }
  return order;
}

FusionGroup finish(DraftGroup& draft, const Graph& graph, std::span<const Id> names) {
  FusionGroup group{
      draft.shape, draft.inner.value_or(0), draft.nested, draft.broadcasts_back, Graph(), {},
      draft.apart};
  group.terms.reserve(draft.terms.size());
  for (DraftTerm& term : draft.terms | std::views::reverse) {
    GraphNode node = graph[term.node];
    extend(term.access.first, draft.shape);
    if ((node.op == Op::buffer && !term.is_gathered) || node.op == Op::store)
      term.access = term.access.through(graph.layout(term.node));
    if (node.op == Op::view) node.op = Op::cast;
    if (!term.is_computed && node.operand_count > 0) node.op = Op::buffer;
    if (node.op != graph[term.node].op) node.payload = {};
    node.roles &= ~role::output;
    node.roles |= (term.is_stored ? role::output : 0) | (term.is_gathered ? role::gathered : 0);
    for (Id& operand : term.operands) operand = static_cast<Id>(draft.terms.size()) - 1 - operand;
    group.graph.add(node, term.operands, {}, nullptr, graph.callee_of(term.node));
    group.terms.push_back({names[term.node], std::move(term.access),
                           element_count(graph.shape(term.node)) * size_of(node.type), term.step,
                           term.cut, term.folded, term.is_nested});
  }
  return group;
}

}  // namespace onepass::detail::inline ir
