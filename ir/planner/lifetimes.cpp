#include "ir/planner/lifetimes.hpp"

#include <algorithm>
#include <ranges>

namespace onepass::detail::inline ir {

Lifetimes::Lifetimes(const Graph& graph, const Fusion& fusion, Id array_count)
    : graph_(graph),
      last_reader_(array_count, 0),
      outlives_plan_(array_count, false),
      last_needed_(graph.size(), 0) {
  std::vector<std::size_t> writer(array_count, fusion.groups.size());
  for (std::size_t number = 0; number < fusion.groups.size(); ++number) {
    const FusionGroup& group = fusion.groups[number];
    may_fail_.push_back(group.graph.contains(Op::check));
    for (Id term = 0; term < group.graph.size(); ++term) {
      if (group.graph[term].op == Op::buffer) last_reader_[group.terms[term].array] = number;
      if (!group.graph[term].is(role::output)) continue;
      writer[group.terms[term].array] = number;
      // What the planner has added for a `take` has no node to be stored in.
      has_checkpoints_ &= group.terms[term].array < graph.size();
    }
  }
  for (const Alias& alias : fusion.aliases) outlives_plan_[alias.base] = true;
  for (Id node = graph.size(); node-- > 0;) {
    const bool is_output = graph[node].is(role::output);
    if (is_output || (graph[node].operand_count == 0 && !graph[node].is(role::expiring)))
      outlives_plan_[node] = true;
    for (const Id operand : graph.operands(node))
      last_needed_[operand] =
          std::max(last_needed_[operand], is_output ? writer[node] : last_needed_[node]);
  }
}

bool Lifetimes::is_needed_on_failure(Id array) const {
  return array < graph_.size() && graph_[array].operand_count == 0 &&
         !graph_[array].is(role::disposable);
}

bool Lifetimes::may_overwrite(Id array, std::size_t group) const {
  if (outlives_plan_[array] || last_reader_[array] != group) return false;
  if (!is_needed_on_failure(array)) return true;
  return !may_fail_[group] && (has_checkpoints_ || last_needed_[array] <= group);
}

void Lifetimes::note_expiries(DraftPlan& plan) const {
  std::vector<bool> is_needed = outlives_plan_;
  is_needed.resize(plan.array_count, false);
  for (std::size_t number = plan.launches.size(); number-- > 0;) {
    DraftLaunch& launch = plan.launches[number];
    const auto use = [&](Id array) {
      if (!is_needed[array] && !is_needed_on_failure(array)) launch.expired.push_back(array);
      is_needed[array] = true;
    };
    std::ranges::for_each(launch.inputs, use);
    for (const DraftResult& result : launch.results) use(result.array);
    // Should the merge fail, the reduction starts again from its inputs.
    if (launch.share == Share::merge) std::ranges::for_each(plan.launches[number - 1].inputs, use);
  }

  bool has_overwritten = false;
  std::size_t alive = 0;
  for (const DraftLaunch& launch : plan.launches) {
    alive += launch.results.size();
    for (const DraftResult& result : launch.results) {
      has_overwritten |= result.reuses != no_id && is_needed_on_failure(result.reuses) &&
                         last_needed_[result.reuses] > launch.group;
    }
    if (has_overwritten) plan.checkpoints = std::max(plan.checkpoints, alive);
    alive -= std::min(alive, launch.expired.size());
  }
}

}  // namespace onepass::detail::inline ir
