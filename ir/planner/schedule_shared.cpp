// The schedule for the columns of a matrix that all need the same costly value for each of its
// lines. A task takes all columns of a few lines at a time.
#include <algorithm>
#include <bit>

#include "ir/kernel/kernel.hpp"
#include "ir/planner/packs.hpp"
#include "ir/planner/scheduler.hpp"

namespace onepass::detail::inline ir {

std::optional<Schedule> schedule_shared(const Nest& nest, const CostModel& model) {
  const Graph& graph = nest.graph;
  const Size width = nest.count(nest.parallel);
  if (width <= tuning::short_axis || nest.has_reuse() || width > model.most_scratch_rows())
    return std::nullopt;
  Schedule schedule = plain_schedule(nest);
  fuse_axes(schedule, 0, schedule.loops_over(nest.parallel).size());
  Axis& columns = schedule.axes[0];

  const auto is_shared = [&](Id term) { return (nest.varies(term) & ~nest.group.inner) == 0; };
  std::vector<Id> roots;
  Id reduction = no_id;
  for (Id term = 0; term < graph.size(); ++term) {
    if (nest.folds_rows(term)) roots.push_back(term);
    if (nest.is_nested(term) && is_shared(term) &&
        nest.count(nest.group.terms[term].folded) > tuning::short_axis)
      reduction = term;
  }
  std::vector<Id> packed = nest.needed(roots, is_shared);
  std::erase_if(packed, [&](Id term) {
    return !is_shared(term) || nest.varies(term) == 0 || nest.cost(term) < tuning::least_kept_cost;
  });
  const bool reads_lines = columns.stride_in(nest.strides(nest.arrays()[0])) == 1;
  if (packed.empty() || (reduction == no_id && !(reads_lines && nest.is_large())))
    return std::nullopt;

  const bool is_simt = model.parallelism == Parallelism::simt;
  const Size most_lanes = is_simt ? subgroup_block_threads : 2 * tuning::least_row;
  columns.task = width;
  columns.step.lanes = static_cast<int>(bit_floor(smaller(width, most_lanes)));
  schedule.subgroup = is_simt ? subgroup_block_threads : columns.step.lanes;
  if (const int rest = schedule.subgroup / columns.step.lanes; rest > 1)
    schedule.axes[schedule.loops_over(nest.group.inner).back()].step = {1, rest,
                                                                        columns.step.lanes};
  const int nested_lanes = reduction == no_id ? 1 : is_simt ? tuning::warp : schedule.subgroup;
  if (reduction != no_id)
    schedule.axes[schedule.loops_over(nest.group.terms[reduction].folded).back()].step.lanes =
        nested_lanes;

  schedule.cost = tuning::least_kept_cost;
  const Size line_bytes = width * size_of(graph[nest.arrays()[0]].type);
  Size block = larger(is_simt ? tuning::warp : tuning::streams, tuning::near_bytes / line_bytes);
  const Size most_pieces = is_simt ? tuning::most_pieces : tuning::most_wide_pieces;
  cut_rows(nest, schedule, &Axis::task,
           std::max({4 * block, 4 * tuning::piece_length / width,
                     nest.count(nest.group.inner) / most_pieces}));

  // Until all fits in scratch memory, halve the block, and then the columns of a task.
  while (true) {
    Schedule tried = schedule;
    cut_rows(nest, tried, &Axis::block, block);
    tried.spills_states = tried.has_blocks() && tried.tiles() > 1;
    // The lanes go along a line to reduce it, and then across the lines for the work on its result.
    if (reduction != no_id) tried.packs.push_back(make_pack(nest, tried, reduction, nested_lanes));
    for (const Id term : packed) {
      if (term != reduction) tried.packs.push_back(make_pack(nest, tried, term));
    }
    if (scratch_bytes(nest, tried) <= model.scratch_bytes) return tried;
    if (block > tuning::warp) {
      block /= 2;
    } else if (columns.tiles() > 1) {
      columns.task = columns.tiles() / 2 * columns.step.lanes;
    } else {
      return std::nullopt;
    }
  }
}

}  // namespace onepass::detail::inline ir
