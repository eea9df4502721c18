#include "ir/plan.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "ir/stages.hpp"

namespace onepass::detail {
namespace {

bool is_leaf(const GraphNode& node) { return node.operand_count == 0 && node.op != Op::call; }

/// The outputs, and the costly values that a much larger result would compute over and over.
std::vector<bool> worth_storing(const Graph& graph) {
  constexpr std::int64_t least_repeats = 16;
  constexpr std::int64_t least_elements = 1 << 16;
  const auto takes_long = [](const Instruction& each) {
    return has(each.op, trait::library) || each.op == Op::loop;
  };
  std::vector<bool> is_stored(graph.size(), false);
  std::vector<bool> is_costly(graph.size(), false);
  for (Id id = 0; id < graph.size(); ++id) {
    const Op op = graph[id].op;
    const std::int64_t count = element_count(graph.shape(id));
    is_stored[id] = graph[id].is(role::output);
    is_costly[id] = has(op, trait::library) ||
                    (op == Op::call && std::ranges::any_of(graph.callee(id).code, takes_long));
    for (const Id operand : graph.operands(id)) {
      if (!is_costly[operand] || is_stored[operand]) continue;
      // A single value is computed once as it is, outside the loop.
      const std::int64_t own = element_count(graph.shape(operand));
      is_stored[operand] = own > 1 && count >= least_elements && count / own >= least_repeats;
      if (!is_stored[operand]) is_costly[id] = true;
    }
  }
  return is_stored;
}

/// The results of each launch. Those of one shape go together. An operand never has more axes or
/// elements than its user, so smaller shapes go first.
std::vector<std::vector<Id>> results_by_shape(const Graph& graph) {
  using Key = std::tuple<std::size_t, std::int64_t, std::vector<std::int64_t>>;
  std::map<Key, std::vector<Id>> groups;
  const std::vector<bool> is_stored = worth_storing(graph);
  for (Id id = 0; id < graph.size(); ++id) {
    if (!is_stored[id]) continue;
    const Shape shape = graph.shape(id);
    groups[{shape.size(), element_count(shape), {shape.begin(), shape.end()}}].push_back(id);
  }
  std::vector<std::vector<Id>> launches;
  launches.reserve(groups.size());
  for (auto& [key, outputs] : groups) launches.push_back(std::move(outputs));
  return launches;
}

std::vector<std::vector<Id>> every_operation(const Graph& graph) {
  std::vector<std::vector<Id>> launches;
  for (Id id = 0; id < graph.size(); ++id) {
    if (!is_leaf(graph[id])) launches.push_back({id});
  }
  return launches;
}

/// All that the results need and that is not in memory yet.
Work work_for(const Graph& graph, const std::vector<Id>& results, const std::vector<bool>& stored) {
  Work work{{}, std::vector<bool>(graph.size()), std::vector<bool>(graph.size())};
  for (const Id result : results) work.stores[result] = true;
  for (std::vector<Id> stack = results; !stack.empty();) {
    const Id node = stack.back();
    stack.pop_back();
    if (work.computes[node] || stored[node] || is_leaf(graph[node])) continue;
    work.computes[node] = true;
    work.nodes.push_back(node);
    stack.insert(stack.end(), graph.operands(node).begin(), graph.operands(node).end());
  }
  std::ranges::sort(work.nodes);
  return work;
}

void note_expiries(const Graph& graph, std::vector<Launch>& launches) {
  std::vector<bool> is_used_later(graph.size(), false);
  for (Launch& launch : launches | std::views::reverse) {
    const auto use = [&](Id node) {
      const bool is_temporary = !is_leaf(graph[node]) && !graph[node].is(role::output);
      if (is_temporary && !is_used_later[node]) launch.expired.push_back(node);
      is_used_later[node] = true;
    };
    for (const Id input : launch.inputs) use(input);
    for (const Result& result : launch.results) use(result.node);
  }
}

}  // namespace

std::vector<Launch> plan(const Graph& graph, const CostModel& model) {
  const auto groups = model.fuses ? results_by_shape(graph) : every_operation(graph);
  std::vector<Launch> launches;
  std::vector<bool> stored(graph.size(), false);
  for (const std::vector<Id>& results : groups) {
    const bool is_last = launches.size() + 1 == groups.size();
    launches.push_back(write_launch(graph, work_for(graph, results, stored), model, is_last));
    for (const Id result : results) stored[result] = true;
  }
  note_expiries(graph, launches);
  return launches;
}

}  // namespace onepass::detail
