// Tiles for a GPU. A task is one register tile, which the threads of a block share in both
// directions, with its operands packed in shared memory.
#include <algorithm>
#include <bit>

#include "ir/kernel/kernel.hpp"
#include "ir/planner/packs.hpp"
#include "ir/planner/tiles.hpp"

namespace onepass::detail::inline ir {
namespace {

class SimtTiler {
 public:
  SimtTiler(const Nest& nest, const CostModel& model)
      : nest_(nest), graph_(nest.graph), model_(model), tiles_(nest, model) {}

  std::optional<Schedule> run() {
    const auto merit = [&](const TileShape& tile) {
      return std::pair(smaller(tiles_.extent(tile.across), tuning::long_axis) *
                           smaller(tiles_.extent(tile.down), tuning::long_axis),
                       -tiles_.store_cost(tile));
    };
    std::vector<TileShape> shapes = tiles_.shapes();
    std::erase_if(shapes, [&](const TileShape& tile) { return !is_reused_both_ways(tile); });
    if (shapes.empty()) return std::nullopt;
    TileShape tile = std::ranges::max(shapes, {}, merit);
    if (!spread_block(tile)) return std::nullopt;

    constexpr std::int64_t most_pieces = 4 * tuning::most_tiled_pieces;
    Schedule unpacked = tiles_.with_tile(tile, most_pieces);
    // Until the packs fit, halve the block, and then the tile.
    for (std::int64_t steps = tiles_.is_hot_nested() ? 1 : tuning::warp;;) {
      Schedule schedule = tiles_.with_tile(tile, most_pieces);
      cut_rows(nest_, schedule, &Axis::block, steps);
      if (add_packs(schedule, tile)) return schedule;
      Step& larger =
          tile.across_step.unroll > tile.down_step.unroll ? tile.across_step : tile.down_step;
      if (steps == 1 && larger.unroll == 1) return unpacked;
      steps > 1 ? steps /= 2 : larger.unroll /= 2;
    }
  }

 private:
  [[nodiscard]] bool is_reused_both_ways(const TileShape& tile) const {
    if (tile.down == no_axis || tiles_.hot() == 0) return false;
    return std::ranges::none_of(tiles_.operands(tile), [&](Id term) {
      return (nest_.varies(term) & tiles_.hot()) != 0 && tiles_.varies_along(term, tile.across) &&
             tiles_.varies_along(term, tile.down);
    });
  }

  /// Gives the tile the threads of a block, and each as many results as its registers hold. False
  /// if the axes are too short.
  bool spread_block(TileShape& tile) const {
    const auto most = [&](std::size_t axis, Size limit) {
      return static_cast<int>(bit_floor(smaller(tiles_.extent(axis), limit)));
    };
    const int down = most(tile.down, subgroup_block_threads / most(tile.across, 16));
    const int across = most(tile.across, subgroup_block_threads / down);
    if (across * down < subgroup_block_threads) return false;
    tile.across_step = {1, across};
    tile.down_step = {1, down, across};

    const std::vector<Id> terms = tiles_.terms(tile);
    // A sum keeps its careful state beside that of the run.
    const bool has_runs = std::ranges::any_of(terms, [&](Id term) {
      return graph_[term].op == Op::reduce && tiles_.is_hot(term) &&
             graph_[term].fold() == Fold::sum;
    });
    const int words = has_runs ? 4 : 1;
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (const auto& [axis, step] :
           {std::pair(tile.across, &tile.across_step), {tile.down, &tile.down_step}}) {
        step->unroll *= 2;
        const TileWork work = tiles_.work_of(tile, terms);
        const Cost results =
            Cost(nest_.count(nest_.parallel)) / tiles_.copies(nest_.parallel, tile);
        // Beyond 4 x 4, more results for each thread are not worth leaving the card part idle.
        const bool fits =
            step->unroll <= tuning::most_unrolled && step->size() <= tiles_.extent(axis) &&
            work.states * words <= model_.registers / 2.0 && work.code <= tuning::unrolled_cost &&
            (step->unroll <= 4 || results >= tuning::busy_threads / 8.0);
        if (!fits) step->unroll /= 2;
        has_grown |= fits;
      }
    }
    return true;
  }

  /// False if the packs do not fit.
  bool add_packs(Schedule& schedule, const TileShape& tile) const {
    for (const Id term : tiles_.operands(tile)) {
      if (tiles_.varies_along(term, tile.across) == tiles_.varies_along(term, tile.down)) continue;
      Pack& pack = schedule.packs.emplace_back(make_pack(nest_, schedule, term));
      // Each thread has several loads under way.
      Size copies = nest_.cost(term) > tuning::short_axis ? 1 : tuning::streams;
      for (auto& [axis, step] : pack.loops) {
        step.unroll =
            static_cast<int>(std::clamp<Size>(schedule.axes[axis].span() / step.lanes, 1, copies));
        copies /= step.unroll;
      }
      // Threads that write down its columns then hit different banks.
      if (pack.dense_axis != pack.loops.back().axis) pack.padding = 1;
    }
    return scratch_bytes(nest_, schedule) <= model_.scratch_bytes;
  }

  const Nest& nest_;
  const Graph& graph_;
  const CostModel& model_;
  TileModel tiles_;
};

}  // namespace

std::optional<Schedule> schedule_simt_tiles(const Nest& nest, const CostModel& model) {
  return SimtTiler(nest, model).run();
}

}  // namespace onepass::detail::inline ir
