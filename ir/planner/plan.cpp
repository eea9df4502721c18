#include "ir/planner/plan.hpp"

#include <numeric>
#include <ranges>

#include "ir/core/strict_floats.hpp"
#include "ir/planner/labels.hpp"
#include "ir/planner/reductions.hpp"
#include "ir/planner/scans.hpp"
#include "ir/planner/stages.hpp"
#include "ir/planner/strips.hpp"
#include "ir/planner/take_checks.hpp"

namespace onepass::detail::inline ir {
namespace {

void note_expiries(const Graph& graph, Plan& plan) {
  std::vector<bool> is_needed(plan.array_count, false);
  for (Id id = 0; id < graph.size(); ++id)
    is_needed[id] = graph[id].operand_count == 0 || graph[id].is(role::output);
  for (const Alias& alias : plan.aliases) is_needed[alias.base] = true;
  for (Launch& launch : plan.launches | std::views::reverse) {
    const auto use = [&](Id array) {
      if (!is_needed[array]) launch.expired.push_back(array);
      is_needed[array] = true;
    };
    for (const Id input : launch.inputs) use(input);
    for (const Result& result : launch.results) use(result.array);
  }
}

void describe(std::span<Launch> launches, const FusionGroup& group, Id number) {
  const auto mark = [&](Launch& launch, Share share, std::string_view suffix) {
    launch.label = label_of(group, suffix);
    launch.group = number;
    launch.share = share;
  };
  if (launches.size() == 1) return mark(launches[0], Share::whole, "");
  mark(launches[0], Share::pieces, " (pieces)");
  mark(launches[1], Share::merge, " (merge)");
}

/// Adds the launches of the group with this number, and gives them.
std::span<Launch> write_group(const FusionGroup& group, std::size_t number, const CostModel& model,
                              bool may_overwrite, Plan& plan) {
  const std::size_t first = plan.launches.size();
  if (group.graph.contains(Op::reduce)) {
    write_reductions(group, model, plan);
  } else if (is_fold(group.graph[group.graph.size() - 1].op)) {
    write_scan(group, model, plan);
  } else {
    write_stages(group, model, may_overwrite, plan);
  }
  const std::span<Launch> launches = std::span(plan.launches).subspan(first);
  describe(launches, group, static_cast<Id>(number));
  return launches;
}

void write_strips(const StrippedGroups& strips, CostModel model, Plan& plan) {
  model.threads = 1;
  const std::size_t first = plan.launches.size();
  std::map<Id, std::int64_t> temporaries;
  for (std::size_t i = 0; i < strips.groups.size(); ++i) {
    const FusionGroup& group = strips.groups[i];
    bind_to_strips(group, i + 1 == strips.groups.size(),
                   write_group(group, strips.first + i, model, false, plan), temporaries);
  }
  plan.launches[first].strips = {plan.launches.size() - first, strips.lines, strips.all_lines};
}

Fusion fuse_with_checks(const Graph& graph, const CostModel& model, Plan& plan) {
  if (!graph.contains(Op::take)) {
    std::vector<Id> names(graph.size());
    std::iota(names.begin(), names.end(), 0);
    plan.array_count = graph.size();
    return fuse(graph, names, model);
  }
  const CheckedGraph checked = check_takes(graph);
  verify(checked.graph);
  plan.array_count = graph.size() + checked.graph.size();
  plan.sites = checked.sites;
  return fuse(checked.graph, checked.names, model);
}

}  // namespace

Plan plan(const Graph& graph, const CostModel& model, std::vector<FusionGroup>* groups) {
  verify(graph);
  const StrictFloats strict;
  Plan plan;
  Fusion fusion = fuse_with_checks(graph, model, plan);
  const std::vector<StrippedGroups> stripped = find_strips(graph, fusion, model);
  plan.aliases = std::move(fusion.aliases);
  for (std::size_t number = 0; number < fusion.groups.size(); ++number) {
    if (const auto strips = std::ranges::find(stripped, number, &StrippedGroups::first);
        strips != stripped.end()) {
      write_strips(*strips, model, plan);
      number += strips->groups.size() - 1;
      continue;
    }
    // Overwrite inputs only when nothing can fail any more, so that an error leaves them intact.
    const bool may_overwrite =
        number + 1 == fusion.groups.size() && plan.aliases.empty() && plan.sites.empty();
    write_group(fusion.groups[number], number, model, may_overwrite, plan);
  }
  note_expiries(graph, plan);
  if (groups != nullptr) *groups = std::move(fusion.groups);
  return plan;
}

}  // namespace onepass::detail::inline ir
