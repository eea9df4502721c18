// Tiles for a few cores. A task goes over many register tiles, with what their lanes read in cache.
#include <algorithm>
#include <bit>
#include <ranges>

#include "ir/planner/estimates.hpp"
#include "ir/planner/tiles.hpp"

namespace onepass::detail::inline ir {
namespace {

class SimdTiler {
 public:
  SimdTiler(const Nest& nest, const CostModel& model)
      : nest_(nest), graph_(nest.graph), model_(model), tiles_(nest, model) {}

  std::optional<Schedule> run() {
    std::optional<TileShape> best;
    Cost least = infinity;
    for (TileShape tile : tiles_.shapes()) {
      const Size extent = tiles_.extent(tile.across);
      const std::vector<Id> terms = tiles_.terms(tile);
      const int lanes = lanes_for(terms, tile);
      for (int across = 1; across <= smaller(tuning::most_unrolled, extent / lanes); ++across) {
        if (extent >= tuning::long_axis && !std::has_single_bit<unsigned>(across)) continue;
        for (int down = 1; down <= smaller(tuning::most_unrolled, tiles_.extent(tile.down));
             ++down) {
          tile.across_step = {across, lanes};
          tile.down_step = {down};
          if (const Cost cost = cost_of(tile, terms); cost < least) {
            least = cost;
            best = tile;
          }
        }
      }
    }
    if (!best) return std::nullopt;

    Schedule schedule = tiles_.with_tile(*best, tuning::most_tiled_pieces);
    schedule.cost = least * best->across_step.lanes * Cost(tiles_.nested_length()) /
                    tuning::operations_in_cycle;
    cut_rows(nest_, schedule, &Axis::block,
             tuning::block_steps * (tiles_.is_hot_nested() ? tuning::block_steps : 1) /
                 tiles_.nested_length());
    const Size tasks = choose_tasks(schedule, *best);
    // Packing rounds a product that `fast_math` would fuse, so it must not depend on the threads.
    std::vector<Id> packed = tiles_.operands(*best);
    std::erase_if(packed, [&](Id term) { return !gains_from_pack(term, *best, schedule); });
    share_out(schedule, tasks);
    for (const Id term : packed) schedule.packs.push_back(pack_for(term, *best, schedule));
    schedule.spills_states = schedule.has_blocks() || has_costly_finish(schedule);
    return schedule;
  }

 private:
  /// As many as a register holds of the widest elements in the innermost loop.
  [[nodiscard]] int lanes_for(std::span<const Id> terms, const TileShape& tile) const {
    int widest = 2;
    for (const Id term : terms) {
      const Id element = graph_[term].op == Op::reduce ? graph_.operands(term)[0] : term;
      if (tiles_.is_hot(term) && tiles_.varies_along(term, tile.across))
        widest = std::max(widest, size_of(part_of(graph_[element].type)));
    }
    return static_cast<int>(
        bit_floor(smaller(model_.register_bytes / widest, tiles_.extent(tile.across))));
  }

  /// Vector operations for one element of the innermost loop. Infinite if the tile does not fit.
  [[nodiscard]] Cost cost_of(const TileShape& tile, std::span<const Id> terms) const {
    const TileWork work = tiles_.work_of(tile, terms);
    const int copies = tile.across_step.unroll * tile.down_step.unroll;
    if (copies > 1 && (work.states + work.held + tuning::spare_registers > model_.registers ||
                       work.code > tuning::unrolled_cost)) {
      return infinity;
    }
    Cost cost = larger(larger(work.operations, work.loads), tuning::operations_in_flight) +
                work.loads * tuning::load_cost + tuning::loop_overhead;
    cost += tiles_.store_cost(tile) * tiles_.copies(nest_.parallel, tile) /
            Cost(nest_.count(tiles_.looped()));
    cost /= copies * tile.across_step.lanes;
    for (const auto& [axis, step] :
         {std::pair(tile.across, tile.across_step), {tile.down, tile.down_step}}) {
      if (const Size extent = tiles_.extent(axis); extent < tuning::long_axis)
        cost *= Cost(round_up(extent, step.size())) / Cost(extent);
    }
    // If nothing is reused down the tile, each of its lines is only one more stream of memory.
    if (work.held == 0) cost *= 1 + (tile.down_step.unroll - 1) / tuning::operations_in_flight;
    // Among tiles that are about as fast, the smaller compiles sooner.
    return cost * (1 + work.code / (10.0 * tuning::unrolled_cost));
  }

  /// Makes the tasks as large as the cache allows, and gives how many the threads want.
  Size choose_tasks(Schedule& schedule, const TileShape& tile) const {
    // What the lanes read should stay in cache while the loops around them come back to it.
    Size bytes = 0;
    AxisSet reusing = tile.down != no_axis ? nest_.parallel : 0;
    for (const Id term : tiles_.operands(tile)) {
      if (!tiles_.varies_along(term, tile.across) || tiles_.varies_along(term, tile.down)) continue;
      Size each = size_of(graph_[term].type);
      for (const Axis& axis : schedule.axes) {
        if (axis.kind != Axis::Kind::parallel && (axis.covers & nest_.varies(term)) != 0)
          each *= axis.span();
      }
      bytes += each;
      reusing &= ~nest_.varies(term);
    }
    Axis& across = schedule.axes[tile.across];
    const Size width = smaller(model_.scratch_bytes / larger(bytes, 1), tuning::wide_row);
    across.task = larger(across.task, smaller(across.extent, width / across.task * across.task));

    Size height = smaller(tuning::task_results / across.task, tuning::wide_row / 2);
    for (Axis& axis : schedule.axes | std::views::reverse) {
      if (axis.kind != Axis::Kind::parallel || axis.is_unrolled() || (axis.covers & reusing) == 0 ||
          bytes == 0)
        continue;
      axis.task = larger(axis.task, smaller(axis.extent, height));
      height /= axis.task;
    }
    const bool is_shared =
        nest_.steps() * schedule.cost / Cost(tiles_.nested_length()) > tuning::launch_cost;
    // Tasks that lose nothing by being small are many, so that a slow thread holds nobody up.
    return !is_shared ? 1 : model_.threads * (reusing == 0 ? 4 : 1);
  }

  [[nodiscard]] bool gains_from_pack(Id term, const TileShape& tile,
                                     const Schedule& schedule) const {
    Size uses = 1;
    for (const Axis& axis : schedule.axes) {
      if ((axis.covers & nest_.varies(term)) != 0 || axis.kind == Axis::Kind::nested) continue;
      uses *= axis.is_tiled()                   ? axis.tiles()
              : axis.kind == Axis::Kind::folded ? axis.span() / axis.step.size()
                                                : 1;
    }
    const std::vector<std::size_t> loops =
        schedule.loops_over(tiles_.looped() & nest_.varies(term));
    const std::optional<Size> step =
        loops.empty() ? tiles_.stride_of(term, tile.across) : tiles_.stride_of(term, loops.back());
    if (!tiles_.varies_along(term, tile.across)) {
      // Packing computes it with all lanes, and brings together what lies far apart.
      if (loops.empty()) return false;
      if (!step) return schedule.axes[loops.back()].span() >= tile.across_step.lanes || uses > 1;
      return uses > 2 &&
             magnitude(*step) * size_of(graph_[term].type) > 4 * tuning::cache_line_bytes;
    }
    if (tiles_.stride_of(term, tile.across) != 1) return uses > 1;
    return uses > 4 && !loops.empty() && step != tile.across_step.size();
  }

  /// The lanes of a vector all go along one axis: that of the lanes that read the pack, if any do.
  [[nodiscard]] Pack pack_for(Id term, const TileShape& tile, const Schedule& schedule) const {
    Pack pack = make_pack(nest_, schedule, term);
    for (Pack::Loop& loop : pack.loops) {
      const Axis& axis = schedule.axes[loop.axis];
      loop.step = {axis.kind == Axis::Kind::parallel ? axis.step.unroll : 1};
      if (loop.axis != pack.dense_axis) continue;
      const bool is_read_so = loop.axis == tile.across && &loop == &pack.loops.back();
      loop.step = {is_read_so ? axis.step.unroll : 1, schedule.subgroup};
      // Lines that lie a multiple of a page apart would fight for one set of the cache.
      if (axis.kind != Axis::Kind::parallel) pack.padding = schedule.subgroup;
    }
    if (nest_.cost(term) > tuning::short_axis) {
      for (Pack::Loop& loop : pack.loops) loop.step.unroll = 1;
    }
    return pack;
  }

  /// Whether a copy of the work after the reductions for each result would make too much code.
  [[nodiscard]] bool has_costly_finish(const Schedule& schedule) const {
    Size cost = 0;
    for (Id term = 0; term < graph_.size(); ++term)
      cost += nest_.loop_of(term) > 0 ? own_cost(graph_, term) : 0;
    for (const std::size_t axis : schedule.where(&Axis::is_tiled))
      cost *= schedule.axes[axis].step.unroll;
    return cost > tuning::unrolled_cost / 2;
  }

  const Nest& nest_;
  const Graph& graph_;
  const CostModel& model_;
  TileModel tiles_;
};

}  // namespace

std::optional<Schedule> schedule_simd_tiles(const Nest& nest, const CostModel& model) {
  return SimdTiler(nest, model).run();
}

}  // namespace onepass::detail::inline ir
