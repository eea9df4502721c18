#include "ir/planner/plan.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "ir/core/strict_floats.hpp"
#include "ir/planner/body_writer.hpp"
#include "ir/planner/cells.hpp"
#include "ir/planner/in_place.hpp"
#include "ir/planner/invocations.hpp"
#include "ir/planner/labels.hpp"
#include "ir/planner/reductions.hpp"
#include "ir/planner/scans.hpp"
#include "ir/planner/scatters.hpp"
#include "ir/planner/sorts.hpp"
#include "ir/planner/stages.hpp"
#include "ir/planner/strips.hpp"
#include "ir/planner/take_checks.hpp"

namespace onepass::detail::inline ir {
namespace {

void describe(std::span<DraftLaunch> launches, const FusionGroup& group, Id number) {
  const auto mark = [&](DraftLaunch& launch, Share share, std::string_view suffix) {
    launch.label = label_of(group, suffix);
    launch.group = number;
    launch.share = share;
  };
  if (launches.size() == 1) return mark(launches[0], Share::whole, "");
  const bool has_bins = is_scatter(group.graph[group.graph.size() - 1].op);
  for (DraftLaunch& launch : launches.first(launches.size() - 1))
    mark(launch, Share::pieces, has_bins ? " (bins)" : " (pieces)");
  mark(launches.back(), Share::merge, has_bins ? "" : " (merge)");
}

/// Adds the launches of the group with this number, and gives them.
std::span<DraftLaunch> write_group(const FusionGroup& group, std::size_t number,
                                   const CostModel& model,
                                   const std::function<bool(Id)>& may_overwrite, DraftPlan& plan) {
  const std::size_t first = plan.launches.size();
  if (is_sort(group.graph[group.graph.size() - 1].op)) {
    write_sort(group, model, plan);
  } else if (group.graph.contains(Op::reduce)) {
    write_reductions(group, model, plan);
  } else if (is_fold(group.graph[group.graph.size() - 1].op)) {
    write_scan(group, model, plan);
  } else if (group.inner != 0) {
    write_scatter(group, model, may_overwrite(group.terms.back().base), plan);
  } else {
    write_stages(group, model, may_overwrite, plan);
  }
  const std::span<DraftLaunch> launches = std::span(plan.launches).subspan(first);
  describe(launches, group, static_cast<Id>(number));
  return launches;
}

void write_strips(const StrippedGroups& strips, CostModel model, DraftPlan& plan) {
  model.threads = 1;
  const std::size_t first = plan.launches.size();
  std::map<Id, Size> temporaries;
  for (std::size_t i = 0; i < strips.groups.size(); ++i) {
    const FusionGroup& group = strips.groups[i];
    bind_to_strips(
        group, i + 1 == strips.groups.size(),
        write_group(group, strips.first + i, model, [](Id) { return false; }, plan), temporaries);
  }
  plan.launches[first].strips = {plan.launches.size() - first, strips.lines, strips.all_lines};
}

/// Fuses, splits the groups into cells, and decides which writes are in place.
Fusion fuse_in_place(const Graph& graph, const Graph& checked, std::span<const Id> names,
                     const CostModel& model, Id array_count) {
  // A second attempt copies out what the first found in the way of small writes.
  for (std::set<Id> overwritten;;) {
    Fusion fusion = fuse(checked, names, model, overwritten);
    std::ranges::for_each(fusion.groups, split_into_cells);
    if (!graph.has_writes()) return fusion;

    const bool is_last_attempt = !overwritten.empty();
    const Lifetimes lifetimes(graph, fusion, array_count);
    for (std::size_t number = 0; number < fusion.groups.size(); ++number) {
      const std::vector<Id> blocked = plan_writes(
          fusion.groups[number], [&](Id array) { return lifetimes.may_overwrite(array, number); },
          [&](Id array) { return lifetimes.is_read_after(array, number); });
      overwritten.insert(blocked.begin(), blocked.end());
    }
    if (is_last_attempt || overwritten.empty()) return fusion;
  }
}

Fusion fuse_with_checks(const Graph& graph, const CostModel& model, DraftPlan& plan) {
  if (!graph.contains(Op::take)) {
    std::vector<Id> names(graph.size());
    std::iota(names.begin(), names.end(), 0);
    plan.array_count = graph.size();
    return fuse_in_place(graph, graph, names, model, plan.array_count);
  }
  const CheckedGraph checked = check_takes(graph);
  if (!SizeTrace::is_recording()) verify(checked.graph);
  plan.array_count = graph.size() + checked.graph.size();
  plan.sites = checked.sites;
  return fuse_in_place(graph, checked.graph, checked.names, model, plan.array_count);
}

}  // namespace

DraftPlan draft_plan(const Graph& graph, const CostModel& model, BodyCache& bodies,
                     std::vector<FusionGroup>* groups) {
  const StrictFloats strict;
  DraftPlan plan;
  plan.bodies = &bodies;
  plan.describes_loops = groups != nullptr;
  Fusion fusion = fuse_with_checks(graph, model, plan);
  for (FusionGroup& group : fusion.groups) put_largest_first(group.cells);
  const std::vector<StrippedGroups> stripped = find_strips(graph, fusion, model);
  const Lifetimes lifetimes(graph, fusion, plan.array_count);
  InvocationWriter invocations(graph, lifetimes, model);
  for (std::size_t number = 0; number < fusion.groups.size(); ++number) {
    const FusionGroup& group = fusion.groups[number];
    if (const auto strips = std::ranges::find(stripped, number, &StrippedGroups::first);
        strips != stripped.end()) {
      write_strips(*strips, model, plan);
      number += strips->groups.size() - 1;
    } else if (group.graph.contains(Op::invoke)) {
      invocations.write(group, number, plan);
      describe({&plan.launches.back(), 1}, group, static_cast<Id>(number));
    } else {
      write_group(
          group, number, model, [&](Id array) { return lifetimes.may_overwrite(array, number); },
          plan);
    }
  }
  lifetimes.note_expiries(plan);
  plan.aliases = std::move(fusion.aliases);
  plan.bodies = nullptr;
  if (groups != nullptr) *groups = std::move(fusion.groups);
  return plan;
}

Plan plan(const Graph& graph, const CostModel& model, std::vector<FusionGroup>* groups) {
  verify(graph);
  BodyCache bodies;
  return resolve(draft_plan(graph, model, bodies, groups), {});
}

}  // namespace onepass::detail::inline ir
