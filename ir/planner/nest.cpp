#include "ir/planner/nest.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "ir/planner/estimates.hpp"

namespace onepass::detail::inline ir {

Nest::Nest(const FusionGroup& group, Sizes cells)
    : group(group),
      graph(group.graph),
      parallel(all_axes(group.shape) & ~group.inner & ~group.nested),
      facts_(graph.size()),
      cells_(std::move(cells)) {
  Size largest = 1;
  for (Id term = 0; term < graph.size(); ++term) {
    add_facts(term);
    if (group.is_in_memory(term)) arrays_.push_back(term);
    if (graph[term].op == Op::buffer || (graph[term].is(role::output) && moves(term)))
      largest = larger(largest, distinct_elements(group.terms[term].access.first));
    if (graph[term].op == Op::take) largest = larger(largest, count(varies(term)));
    if (!is_fold(graph[term].op)) continue;
    is_ordered_ |= graph[term].fold() == Fold::left;
    steps_ = larger(steps_, Cost(count(varies(term))) * Cost(count(group.terms[term].folded)));
  }
  if (is_large() && graph.contains(Op::reduce) && graph.contains(Op::buffer))
    reuse_ = steps_ / Cost(largest);
  sort_stably(arrays_, [&](Id term) {
    return std::tuple(-std::popcount(moving_axes(strides(term))), graph[term].op != Op::buffer,
                      -size_of(graph[term].type));
  });

  if (!cells_.empty()) return;
  cells_ = Sizes::zeros(group.shape.size());
  const std::vector<std::size_t> axes = in_memory_order(parallel);
  for (Size stride = 1; const std::size_t axis : axes | std::views::reverse)
    cells_[axis] = std::exchange(stride, stride * group.shape[axis]);
}

void Nest::add_facts(Id term) {
  Facts& facts = facts_[term];
  if (graph[term].operand_count == 0) facts.varies = moving_axes(strides(term));
  for (const Id operand : graph.operands(term)) {
    facts.varies |= varies(operand);
    facts.loop = std::max(facts.loop, loop_of(operand) + (folds_rows(operand) ? 1 : 0));
    if (!folds_rows(operand)) facts.cost += cost(operand);
  }
  const Size own = own_cost(graph, term);
  if (is_fold(graph[term].op) || (facts.varies & ~parallel) != 0)
    element_cost_ += own * count((facts.varies | group.terms[term].folded) & group.nested);
  facts.cost = smaller(facts.cost + own, INT32_MAX);
  if (is_nested(term)) {
    facts.varies &= ~group.terms[term].folded;
    facts.cost *= smaller(count(group.terms[term].folded), INT16_MAX);
  } else if (folds_rows(term)) {
    facts.varies = parallel;
  }
}

bool Nest::moves(Id term) const { return (moving_axes(strides(term)) & group.inner) != 0; }

std::vector<std::size_t> Nest::in_memory_order(AxisSet axes) const {
  const auto spans_them = [&](Id term) { return (axes & ~moving_axes(strides(term))) == 0; };
  const auto guide = std::ranges::find_if(arrays_, spans_them);
  const Sizes& steps = strides(guide != arrays_.end() ? *guide : arrays_[0]);
  std::vector<std::size_t> order;
  for (std::size_t axis = 0; axis < group.shape.size(); ++axis) {
    if (includes(axes, axis)) order.push_back(axis);
  }
  sort_stably(order, [&](std::size_t axis) { return -magnitude(steps[axis]); });
  return order;
}

std::vector<Id> Nest::needed(std::span<const Id> roots,
                             const std::function<bool(Id)>& is_given) const {
  std::set<Id> terms;
  for (std::vector<Id> stack(roots.begin(), roots.end()); !stack.empty();) {
    const Id term = stack.back();
    stack.pop_back();
    if (terms.insert(term).second && !is_given(term))
      stack.insert(stack.end(), graph.operands(term).begin(), graph.operands(term).end());
  }
  return {terms.begin(), terms.end()};
}

}  // namespace onepass::detail::inline ir
