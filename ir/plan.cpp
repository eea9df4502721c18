#include "ir/plan.hpp"

#include <algorithm>
#include <map>

#include "ir/stages.hpp"

namespace onepass::detail {
namespace {

bool is_leaf(const GraphNode& node) { return node.operand_count == 0 && node.op != Op::call; }

/// The outputs of each launch. Those of one shape go together. An operand never has more axes or
/// elements than its user, so smaller shapes go first.
std::vector<std::vector<Id>> outputs_by_shape(const Graph& graph) {
  using Key = std::tuple<std::size_t, std::int64_t, std::vector<std::int64_t>>;
  std::map<Key, std::vector<Id>> groups;
  for (Id id = 0; id < graph.size(); ++id) {
    if (!graph[id].is(role::output)) continue;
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
  for (auto launch = launches.rbegin(); launch != launches.rend(); ++launch) {
    const auto use = [&](Id node) {
      const bool is_temporary = !is_leaf(graph[node]) && !graph[node].is(role::output);
      if (is_temporary && !is_used_later[node]) launch->expired.push_back(node);
      is_used_later[node] = true;
    };
    for (const Id input : launch->inputs) use(input);
    for (const Result& result : launch->results) use(result.node);
  }
}

}  // namespace

std::vector<Launch> plan(const Graph& graph, const CostModel& model) {
  const auto groups = model.fuses ? outputs_by_shape(graph) : every_operation(graph);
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
