#include "ir/planner/draft_group.hpp"

#include <queue>
#include <ranges>

namespace onepass::detail::inline ir {

namespace {

/// The node in memory that a stored write changes, under any other writes and copies, or `no_id`.
Id base_of(const DraftGroup& draft, const DraftTerm& write, const Graph& graph) {
  const DraftTerm* term = &write;
  while (term->is_computed) {
    const DraftTerm& below = draft.terms[term->operands[0]];
    const Op op = graph[term->node].op;
    const bool is_copy = op == Op::cast && graph[below.node].type == graph[term->node].type &&
                         graph.shape(below.node) == graph.shape(term->node);
    if (is_write(op) ? !below.is_base : !is_copy) return no_id;
    term = &below;
  }
  const GraphNode& node = graph[term->node];
  if (node.operand_count > 0) return term->node;
  const bool is_dense =
      node.op == Op::buffer && is_row_major(graph.shape(term->node), graph.strides(term->node));
  return is_dense ? term->node : no_id;
}

}  // namespace

void extend(Layout& layout, const Sizes& shape) {
  while (layout.strides.size() < shape.size()) layout.strides.push_back(0);
  layout.shape = shape;
}

// A topological sort that prefers the latest ready group. Groups were made from the outputs
// backwards, so this keeps results near their readers. A group that writes many temporaries waits
// until the other groups have consumed what they can, and one that lets go of many goes first.
std::vector<Id> producers_first(std::span<const DraftGroup> groups) {
  std::vector<std::size_t> waits(groups.size(), 0);
  for (const DraftGroup& group : groups) {
    for (const Id reader : group.readers) ++waits[reader];
  }
  std::priority_queue<std::tuple<bool, bool, Id>> ready;
  const auto add = [&](Id group) {
    ready.emplace(!groups[group].written.are_enough(), groups[group].summarised.are_enough(),
                  group);
  };
  for (Id group = 0; group < groups.size(); ++group) {
    if (waits[group] == 0) add(group);
  }
  std::vector<Id> order;
  while (!ready.empty()) {
    order.push_back(std::get<Id>(ready.top()));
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
  std::vector<Id> operands;
  for (DraftTerm& term : draft.terms | std::views::reverse) {
    GraphNode node = graph[term.node];
    extend(term, draft.shape);
    const Id base = term.is_stored && is_write(node.op) ? base_of(draft, term, graph) : no_id;
    if ((node.op == Op::buffer && !term.is_gathered) || node.op == Op::store)
      term.access = term.access.through(graph.layout(term.node));
    if (node.op == Op::view) node.op = Op::cast;
    if (!term.is_computed && node.operand_count > 0) node.op = Op::buffer;
    if (node.op != graph[term.node].op) node.payload = {};
    node.roles &= ~role::output;
    node.roles |= (term.is_stored ? role::output : 0) | (term.is_gathered ? role::gathered : 0);
    operands.clear();
    for (const Id operand : term.operands)
      operands.push_back(static_cast<Id>(draft.terms.size()) - 1 - operand);
    group.graph.add(node, operands, {}, {},
                    term.is_computed ? graph.callee_of(term.node) : nullptr);
    group.terms.push_back({.array = names[term.node],
                           .access = std::move(term.access),
                           .bytes = graph.count(term.node) * size_of(node.type),
                           .step = term.step,
                           .cut = term.cut,
                           .folded = term.folded,
                           .is_nested = term.is_nested,
                           .origin = term.origin,
                           .extents = graph.shape(term.node),
                           .indexed = term.indexed,
                           .is_only_named = term.is_gathered && term.need != Cut::table,
                           .base = base != no_id ? names[base] : no_id});
  }
  return group;
}

}  // namespace onepass::detail::inline ir
