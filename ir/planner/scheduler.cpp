#include "ir/planner/scheduler.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

namespace onepass::detail::inline ir {
namespace {

/// The strides of the largest array that the term is made from.
const Sizes& source_strides(const Nest& nest, Id term) {
  const std::vector<Id> below = nest.needed(term);
  const auto is_below = [&](Id array) { return std::ranges::binary_search(below, array); };
  return nest.strides(*std::ranges::find_if(nest.arrays(), is_below));
}

}  // namespace

Schedule choose_schedule(const Nest& nest, const CostModel& model, bool goes_across) {
  const bool is_free = model.parallelism != Parallelism::serial && !goes_across;
  if (is_free && model.schedule_seed != 0) return schedule_at_random(nest, model);
  if (is_free && !nest.group.broadcasts_back && !nest.is_ordered()) {
    if (std::optional<Schedule> shared = schedule_shared(nest, model)) return *shared;
    const bool is_tiled = nest.has_reuse() && nest.count(nest.parallel) >= tuning::least_row;
    const auto tile =
        model.parallelism == Parallelism::simd ? schedule_simd_tiles : schedule_simt_tiles;
    if (std::optional<Schedule> tiles = is_tiled ? tile(nest, model) : std::nullopt) return *tiles;
  }
  return schedule_rows(nest, model, goes_across);
}

void unroll_short_axes(const Nest& nest, Schedule& schedule,
                       const std::function<bool(Id)>& is_reused) {
  if (!nest.is_large()) return;
  for (const Term& term : nest.group.terms) {
    if (!term.is_nested || nest.count(term.folded) > tuning::short_axis) continue;
    for (const std::size_t axis : schedule.loops_over(term.folded))
      schedule.axes[axis].unroll_fully();
  }
  if (nest.group.broadcasts_back) return;
  Size copies = 1;
  for (Axis& axis : schedule.axes | std::views::reverse) {
    if (axis.kind != Axis::Kind::parallel || axis.extent > tuning::short_axis ||
        copies * axis.extent > 2 * tuning::short_axis) {
      continue;
    }
    for (Id term = 0; term < nest.graph.size() && !axis.is_unrolled(); ++term) {
      const AxisSet varies = nest.varies(term);
      if ((varies & nest.group.inner) == 0 || (varies & axis.covers) != 0 || !is_reused(term))
        continue;
      axis.unroll_fully();
      copies *= axis.extent;
    }
  }
  sort_stably(schedule.axes, [](const Axis& axis) {
    return std::pair(axis.kind, axis.kind == Axis::Kind::parallel && axis.is_unrolled());
  });
}

void cut_rows(const Nest& nest, Schedule& schedule, Size Axis::* size, Size most) {
  const std::vector<std::size_t> axes = schedule.loops_over(nest.group.inner);
  Sizes trips;
  for (const std::size_t each : axes) {
    const Axis& axis = schedule.axes[each];
    trips.push_back(ceil_divide(axis.task, axis.step.size()));
    most /= axis.step.size();
  }
  const Sizes box = fit_box(trips, most);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    Axis& axis = schedule.axes[axes[i]];
    if (box[i] < trips[i]) axis.*size = box[i] * axis.step.size();
  }
}

void share_out(Schedule& schedule, Size wanted) {
  const auto resize = [](Axis& axis, Size tasks) {
    axis.task = round_up(ceil_divide(axis.extent, tasks), axis.step.size());
  };
  for (const std::size_t axis : schedule.where(&Axis::is_tiled))
    resize(schedule.axes[axis], schedule.axes[axis].tasks());
  // With this many tasks for each worker, one more or less hardly matters.
  constexpr std::int64_t plenty = 8;
  while (true) {
    Size tasks = 1;
    Axis* longest = nullptr;
    for (Axis& axis : schedule.axes) {
      tasks *= axis.tasks();
      if (axis.is_tiled() && axis.tiles() > 1 && (longest == nullptr || axis.task > longest->task))
        longest = &axis;
    }
    if (longest == nullptr || tasks % wanted == 0 || tasks >= plenty * wanted) return;
    resize(*longest, ceil_divide(longest->extent, longest->task - longest->step.size()));
  }
}

Pack make_pack(const Nest& nest, const Schedule& schedule, Id term, int lane_stride) {
  const AxisSet varies = nest.varies(term);
  Pack pack{term};
  // It is filled outside the first loop that would fill it again with the same values.
  const std::vector<std::size_t> tiled = schedule.where(&Axis::is_tiled);
  pack.level = std::ranges::find_if(tiled,
                                    [&](std::size_t each) {
                                      return (schedule.axes[each].covers & varies) == 0 &&
                                             schedule.axes[each].tiles() > 1;
                                    }) -
               tiled.begin();

  const Sizes& strides = source_strides(nest, term);
  for (const std::size_t each : schedule.loops_over(varies)) {
    const Axis& axis = schedule.axes[each];
    if (axis.kind != Axis::Kind::parallel || axis.is_tiled()) pack.loops.push_back({each, {}});
  }
  sort_stably(pack.loops, [&](const Pack::Loop& loop) {
    const Size stride = strides[schedule.axes[loop.axis].dimensions.back().last];
    return stride != 0 ? -magnitude(stride) : Size(INT64_MIN);
  });
  for (Pack::Loop& loop : pack.loops | std::views::reverse) {
    const auto span = bit_ceil(schedule.axes[loop.axis].span());
    const int rest = schedule.subgroup / lane_stride;
    const bool is_last = &loop == &pack.loops.front();
    loop.step = {1, is_last ? rest : static_cast<int>(smaller(span, rest)), lane_stride};
    if (loop.step.lanes == 1) loop.step.lane_stride = 1;
    lane_stride *= loop.step.lanes;
  }

  // The lanes that read it should read neighbours. If none do, those that fill it write neighbours.
  const auto has_lanes = [&](const Pack::Loop& loop) {
    return schedule.axes[loop.axis].step.lanes > 1;
  };
  const auto read_by_lanes = std::ranges::find_if(pack.loops, has_lanes);
  if (!pack.loops.empty())
    pack.dense_axis = (read_by_lanes != pack.loops.end() ? *read_by_lanes : pack.loops.back()).axis;
  return pack;
}

}  // namespace onepass::detail::inline ir
