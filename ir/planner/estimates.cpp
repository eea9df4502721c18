#include "ir/planner/estimates.hpp"

#include <algorithm>
#include <utility>

namespace onepass::detail::inline ir {

std::int64_t times_applied(const GraphNode& node) {
  const bool folds = info(node.op).arity == 2 && info(node.op).typing < Typing::given;
  return folds ? node.operand_count - 1 : 1;
}

std::int64_t own_cost(const Graph& graph, Id node) {
  switch (const Op op = graph[node].op) {
    case Op::view:
    case Op::patch:
    case Op::join:
    case Op::constant:
    case Op::parameter: return 0;
    case Op::cast: return graph[node].type == graph[graph.operands(node)[0]].type ? 0 : 1;
    case Op::pow: {
      const float exponent = graph[node].payload.power().exponent;
      if (exponent == 0) return cost_of(op);
      const auto whole = static_cast<int>(exponent);
      const std::int64_t roots = static_cast<float>(whole) != exponent ? cost_of(Op::sqrt) : 0;
      return (exponent < 0 ? cost_of(Op::divide) : 0) + roots +
             std::clamp(std::abs(whole) - 1, 0, 2);
    }
    case Op::call: return graph.callee_of(node)->cost;
    default: return cost_of(op) * times_applied(graph[node]);
  }
}

Estimates::Estimates(const Graph& graph)
    : graph_(graph), facts_(graph.size()), seen_in_(graph.size(), 0) {
  constexpr std::int64_t beyond_doubt = 1 << 20;
  for (Id node = 0; node < graph.size(); ++node) {
    const Op op = graph[node].op;
    Facts& facts = facts_[node];
    facts.count = graph.count(node);
    if (op == Op::reduce) facts.reduction = node;
    if (is_fold(op)) {
      facts.substance = facts.count;
      for (const Id operand : graph.operands(node))
        facts.origin = larger(facts.origin, facts_[operand].origin);
      if (op != Op::reduce || facts.origin > facts.count) facts.origin = facts.count;
      facts.cost = 1;
      facts.rounds = facts_[graph.operands(node)[0]].rounds + 1;
      continue;
    }
    if (op == Op::patch) find_bulk(node);
    if (is_write(op)) facts_[graph.operands(node)[0]].is_superseded = true;
    if (is_write(op) || is_opaque(op)) {
      facts.origin = facts.substance = facts.count;
      facts.cost = 1;
      continue;
    }
    if (op == Op::join) {
      for (const Id operand : graph.operands(node)) {
        const Facts& below = facts_[operand];
        facts.substance += smaller(below.substance, below.count);
        facts.origin += smaller(below.origin, below.count);
        facts.cost = larger(facts.cost, below.cost);
        facts.rounds = std::max(facts.rounds, below.rounds);
      }
      continue;
    }
    facts.cost = own_cost(graph, node);
    if (op == Op::buffer) facts.origin = facts.substance = distinct_elements(graph.layout(node));
    const bool makes_window = has_strides(op) && overlaps_itself(graph.layout(node));
    facts.has_window = makes_window;
    for (const Id operand : graph.operands(node)) {
      const Facts& below = facts_[operand];
      facts.substance = larger(facts.substance, below.substance);
      facts.origin =
          larger(facts.origin, graph[operand].is(role::output) ? below.count : below.origin);
      facts.cost += graph[operand].is(role::output) ? 1 : below.cost;
      if (!makes_window) facts.rounds = std::max(facts.rounds, below.rounds);
      if (has_reduction(operand) &&
          (!has_reduction(node) || count(below.reduction) > count(facts.reduction)))
        facts.reduction = below.reduction;
      facts.has_window |= below.has_window && below.count > below.substance;
    }
    facts.cost = smaller(facts.cost, beyond_doubt);
  }
}

void Estimates::find_bulk(Id patch) {
  // Each axis has two faces, and each face may take two writes.
  const int most_boundaries = 4 * graph_[patch].rank;
  const Id base = graph_.operands(patch)[0];
  const Op op = graph_[base].op;
  Facts& facts = facts_[patch];
  facts.bulk = element_count(graph_.strides(patch));
  const bool is_computed = graph_[base].operand_count > 0 && facts_[base].substance > 0 &&
                           (is_pointwise(op) || op == Op::join || op == Op::take);
  const Size below = is_computed ? facts.count : facts_[base].bulk;
  if (below <= facts.bulk || facts_[base].since_bulk >= most_boundaries) return;
  facts.bulk = below;
  facts.since_bulk = facts_[base].since_bulk + 1;
}

Size Estimates::length(Id reduction) const {
  return element_count(
      select_axes(graph_.folded_shape(reduction), graph_[reduction].folded_axes()));
}

Cost Estimates::result_cost(Id reduction) const {
  Cost cost = 1;
  for (const Id operand : graph_.operands(reduction)) cost += Cost(facts_[operand].cost);
  return cost * Cost(length(reduction));
}

Size Estimates::input_size(Id reduction) const {
  Size size = 1;
  for (const Id operand : graph_.operands(reduction))
    size = larger(size, facts_[operand].substance);
  return size;
}

bool Estimates::has_reuse(Id reduction) const {
  return count(reduction) * length(reduction) / tuning::least_reuse >= input_size(reduction);
}

bool Estimates::reuses_both(Id reduction) const {
  const auto is_reused = [&](Id operand) {
    return count(operand) < count(reduction) * length(reduction);
  };
  return graph_[reduction].fold() == Fold::dot &&
         std::ranges::all_of(graph_.operands(reduction), is_reused);
}

bool Estimates::is_product(Id reduction) const {
  return reuses_both(reduction) && has_reuse(reduction);
}

bool Estimates::is_pairwise(Id node) const {
  return count(node) >= tuning::least_pairs &&
         count(node) / tuning::short_axis > facts_[node].origin;
}

bool Estimates::pays_to_store(Id node, Cost saved, bool adds_launch) const {
  // Any saving that is not endless is less than this.
  constexpr double prohibitive = 1e30;
  const double each = !is_pairwise(node)           ? tuning::store_cost
                      : count(node) > tuning::vast ? prohibitive
                                                   : tuning::pair_store_cost;
  return saved > each * Cost(count(node)) + (adds_launch ? tuning::launch_cost : 0);
}

Estimates::Expression Estimates::measure(Id node, int most) {
  ++measures_;
  Expression size;
  for (std::vector<Id> stack{node}; !stack.empty() && size.nodes <= most;) {
    const Id next = stack.back();
    stack.pop_back();
    if (std::exchange(seen_in_[next], measures_) == measures_) continue;
    const Op op = graph_[next].op;
    if (op == Op::buffer || is_fold(op) || is_write(op) || is_opaque(op)) {
      ++size.streams;
    } else if (graph_[next].operand_count > 0) {
      ++size.nodes;
      stack.insert(stack.end(), graph_.operands(next).begin(), graph_.operands(next).end());
    }
  }
  return size;
}

// A loop's state may start out as an expansion too, and then has to be stored sooner or later.
bool Estimates::is_expansion(Id node) {
  const Facts& facts = facts_[node];
  constexpr int max_rounds = 6;
  if (facts.count <= facts.substance || facts.rounds > max_rounds) return false;
  const int most = facts.has_window ? 1024 : 256;
  const bool is_vast = facts.count > tuning::vast && facts.count / 8 > facts.substance;
  return (facts.has_window || is_vast) && measure(node, most).nodes <= most;
}

bool Estimates::is_heavy(Id node) {
  constexpr int max_nodes = 128;
  constexpr int max_streams = 16;
  const Expression size = measure(node, max_nodes);
  return size.nodes > max_nodes || size.streams > max_streams;
}

Cut Estimates::reason_to_store(Id node, Size copies, Cost evaluations, bool is_reduced) {
  // Copies of copies, as in the steps of a stencil, would grow without end.
  constexpr int max_copied_nodes = 12;
  constexpr std::size_t max_copies = 16;

  const auto count = Cost(facts_[node].count);
  if (pays_to_store(node, Cost(facts_[node].cost - 1) * (evaluations - count)))
    return is_expansion(node) ? Cut::none : Cut::costly;
  // The loops of reductions over pairs may each have a copy, as long as those are few.
  const bool is_bounded = is_reduced && is_pairwise(node) && copies <= tuning::short_axis &&
                          !is_heavy(node) && evaluations <= count * tuning::short_axis;
  const bool multiplies = !is_bounded && copies > 1 &&
                          (evaluations >= count || copies > max_copies) &&
                          measure(node, max_copied_nodes).nodes > max_copied_nodes;
  return multiplies && !is_expansion(node) ? Cut::copied : Cut::none;
}

}  // namespace onepass::detail::inline ir
