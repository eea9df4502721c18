#include "ir/draft_pass.hpp"

#include <queue>
#include <ranges>

namespace onepass::detail {

void extend(Layout& layout, const Shape& shape) {
  while (layout.strides.size() < shape.size()) layout.strides.push_back(0);
  layout.shape = shape;
}

// Passes were made from the last to the first, so this keeps results near their readers. One
// that writes many temporaries waits until the others have used up what they can.
std::vector<Id> producers_first(std::span<const DraftPass> passes) {
  std::vector<std::size_t> waits(passes.size(), 0);
  for (const DraftPass& pass : passes) {
    for (const Id reader : pass.readers) ++waits[reader];
  }
  std::priority_queue<std::pair<bool, Id>> ready;
  const auto add = [&](Id pass) { ready.emplace(!passes[pass].written.are_enough(), pass); };
  for (Id pass = 0; pass < passes.size(); ++pass) {
    if (waits[pass] == 0) add(pass);
  }
  std::vector<Id> order;
  while (!ready.empty()) {
    order.push_back(ready.top().second);
    ready.pop();
    for (const Id reader : passes[order.back()].readers) {
      if (--waits[reader] == 0) add(reader);
    }
  }
  return order;
}

Pass finish(DraftPass& draft, const Graph& graph, std::span<const Id> names) {
  Pass pass{draft.shape, draft.inner.value_or(0), draft.broadcasts_back, Graph(), {}, draft.apart};
  pass.terms.reserve(draft.terms.size());
  for (Draft& term : draft.terms | std::views::reverse) {
    GraphNode node = graph[term.node];
    extend(term.access.first, draft.shape);
    if ((node.op == Op::buffer && !term.is_gathered) || node.op == Op::store)
      term.access = term.access.through(graph.layout(term.node));
    if (node.op == Op::view) node.op = Op::cast;
    if (!term.is_computed && node.operand_count > 0) node.op = Op::buffer;
    node.roles &= ~role::output;
    node.roles |= (term.is_stored ? role::output : 0) | (term.is_gathered ? role::gathered : 0);
    for (Id& operand : term.operands) operand = static_cast<Id>(draft.terms.size()) - 1 - operand;
    pass.graph.add(node, term.operands, {}, nullptr, graph.callee_of(term.node));
    pass.terms.push_back({names[term.node], std::move(term.access),
                          element_count(graph.shape(term.node)) * size_of(node.type), term.step,
                          term.cut});
  }
  return pass;
}

}  // namespace onepass::detail
