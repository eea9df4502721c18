// Schedules for nests that are bound by arithmetic. An operand that does not vary along an axis is
// reused along it: from a register within a tile, and from a pack from tile to tile.
#include <algorithm>
#include <bit>
#include <ranges>

#include "ir/kernel/kernel.hpp"
#include "ir/planner/estimates.hpp"
#include "ir/planner/packs.hpp"
#include "ir/planner/scheduler.hpp"

namespace onepass::detail::inline ir {
namespace {

constexpr std::size_t no_axis = SIZE_MAX;

/// The two axes of a register tile. Neighbouring lanes go along the first.
struct TileShape {
  std::size_t across;
  Step across_step{};
  std::size_t down = no_axis;
  Step down_step{};
};

class TileScheduler {
 public:
  TileScheduler(const Nest& nest, const CostModel& model)
      : nest_(nest), graph_(nest.graph), model_(model), base_(plain_schedule(nest)) {
    unroll_short_axes(nest, base_, [&](Id term) { return nest.cost(term) > 2; });
    const std::vector<std::size_t> folded = base_.loops_over(nest.group.inner);
    std::int64_t copies = 1;
    for (const std::size_t each : folded | std::views::reverse) {
      Axis& axis = base_.axes[each];
      copies *= axis.extent;
      // The count of one more than `short_axis` takes in a filter of 3 x 3.
      if (copies > tuning::short_axis + 1 || copies * nest.element_cost() > tuning::unrolled_cost)
        break;
      axis.unroll_fully();
    }
    for (const std::size_t axis : base_.loops_over(nest.group.inner))
      hot_ |= base_.axes[axis].covers;
    looped_ = hot_;
    for (const std::size_t axis : base_.loops_over(nest.group.nested))
      looped_ |= base_.axes[axis].covers;
    if (looped_ != hot_) hot_ = looped_ & ~hot_;
    for (Id term = 0; term < graph_.size(); ++term) {
      if (nest.folds_rows(term) || (graph_[term].is(role::output) && nest.moves(term)))
        roots_.push_back(term);
    }
  }

  std::optional<Schedule> for_simd() {
    std::optional<TileShape> best;
    double least = infinity;
    for_each_pair([&](TileShape tile) {
      const std::int64_t extent = base_.axes[tile.across].extent;
      const std::vector<Id> terms =
          nest_.needed(roots_, [&](Id id) { return is_operand(id, tile); });
      const int lanes = lanes_for(terms, tile);
      const std::int64_t most_down = tile.down != no_axis ? base_.axes[tile.down].extent : 1;
      for (int across = 1; across <= 8 && std::int64_t{across} * lanes <= extent; ++across) {
        if (extent >= tuning::long_axis && !std::has_single_bit<unsigned>(across)) continue;
        for (int down = 1; down <= std::min<std::int64_t>(8, most_down); ++down) {
          tile.across_step = {across, lanes};
          tile.down_step = {down};
          if (const double cost = cost_of(tile, terms); cost < least) {
            least = cost;
            best = tile;
          }
        }
      }
    });
    if (!best) return std::nullopt;
    Schedule schedule = with_tile(*best);
    // Vector code that is bound by arithmetic does several operations in a cycle.
    schedule.cost = least * best->across_step.lanes * static_cast<double>(nested_length()) / 4;
    cut_into_pieces(schedule, 64);
    cut_rows(nest_, schedule, &Axis::block,
             tuning::block_steps * (is_hot_nested() ? tuning::block_steps : 1) / nested_length());
    choose_tasks(schedule, *best);
    for (const Id term : operands(*best)) {
      if (gains_from_pack(term, *best, schedule))
        schedule.packs.push_back(simd_pack(term, *best, schedule));
    }
    schedule.spills_states = schedule.has_blocks() || has_costly_finish(schedule);
    return schedule;
  }

  /// A task is one register tile, which the threads of a block share in both directions.
  std::optional<Schedule> for_simt() {
    std::optional<TileShape> best;
    const auto merit = [&](const TileShape& tile) {
      constexpr std::int64_t plenty = 128;
      return std::tuple(std::min(base_.axes[tile.across].extent, plenty) *
                            std::min(base_.axes[tile.down].extent, plenty),
                        stores_neighbours(tile.across));
    };
    for_each_pair([&](const TileShape& tile) {
      if (tile.down != no_axis && hot_ != 0 && is_reused_both_ways(tile) &&
          (!best || merit(tile) > merit(*best))) {
        best = tile;
      }
    });
    if (!best || !spread_block(*best)) return std::nullopt;
    Schedule unpacked = with_tile(*best);
    cut_into_pieces(unpacked, 256);
    // Until the packs fit, halve the block, and then the tile.
    for (std::int64_t steps = is_hot_nested() ? 1 : tuning::warp;;) {
      Schedule schedule = with_tile(*best);
      cut_into_pieces(schedule, 256);
      cut_rows(nest_, schedule, &Axis::block, steps);
      if (add_simt_packs(schedule, *best)) return schedule;
      Step& larger =
          best->across_step.unroll > best->down_step.unroll ? best->across_step : best->down_step;
      if (steps == 1 && larger.unroll == 1) return unpacked;
      steps > 1 ? steps /= 2 : larger.unroll /= 2;
    }
  }

 private:
  [[nodiscard]] bool is_hot_nested() const { return hot_ != looped_; }
  /// The steps of the innermost loop for each element of a row.
  [[nodiscard]] std::int64_t nested_length() const {
    return is_hot_nested() ? nest_.count(hot_) : 1;
  }
  [[nodiscard]] bool varies_along(Id term, std::size_t axis) const {
    return axis != no_axis && (nest_.varies(term) & base_.axes[axis].covers) != 0;
  }

  void for_each_pair(const std::function<void(TileShape)>& visit) const {
    const std::vector<std::size_t> parallel = base_.loops_over(nest_.parallel);
    std::vector<std::size_t> others = parallel;
    others.push_back(no_axis);
    const std::vector<std::size_t> folded = base_.loops_over(nest_.group.inner);
    if (is_hot_nested() && !folded.empty()) others.push_back(folded.back());
    for (const std::size_t across : parallel) {
      for (const std::size_t down : others) {
        if (down != across) visit({.across = across, .down = down});
      }
    }
  }

  /// Whether the tile takes the term as it is, from memory or a pack, for several of its results.
  [[nodiscard]] bool is_operand(Id term, const TileShape& tile) const {
    if (std::ranges::binary_search(roots_, term)) return false;
    return graph_[term].operand_count == 0 || !varies_along(term, tile.across) ||
           (tile.down != no_axis && !varies_along(term, tile.down)) || is_hoisted(term);
  }
  [[nodiscard]] bool is_hoisted(Id term) const {
    return (nest_.varies(term) & (looped_ != 0 ? looped_ : ~nest_.parallel)) == 0;
  }

  /// Those that change along a row.
  [[nodiscard]] std::vector<Id> operands(const TileShape& tile) const {
    std::vector<Id> terms = nest_.needed(roots_, [&](Id id) { return is_operand(id, tile); });
    std::erase_if(terms, [&](Id id) {
      return !is_operand(id, tile) || is_hoisted(id) || graph_[id].is(role::gathered);
    });
    return terms;
  }

  [[nodiscard]] bool is_reused_both_ways(const TileShape& tile) const {
    return std::ranges::none_of(operands(tile), [&](Id term) {
      return (nest_.varies(term) & hot_) != 0 && varies_along(term, tile.across) &&
             varies_along(term, tile.down);
    });
  }

  /// The axes along which the term has a step of its own.
  [[nodiscard]] AxisSet steps_along(Id term) const {
    return nest_.varies(term) | nest_.group.terms[term].folded;
  }
  [[nodiscard]] bool is_hot(Id term) const { return hot_ == 0 || (steps_along(term) & hot_) != 0; }

  /// Whether the term is an array, or a view of one, and if so its stride along the axis.
  [[nodiscard]] std::optional<std::int64_t> stride_of(Id term, std::size_t axis) const {
    while (graph_[term].op == Op::cast && own_cost(graph_, term) == 0)
      term = graph_.operands(term)[0];
    if (graph_[term].operand_count > 0 || !nest_.group.terms[term].access.then.empty())
      return std::nullopt;
    return graph_[term].op == Op::buffer ? base_.axes[axis].stride_in(nest_.strides(term)) : 1;
  }

  [[nodiscard]] bool stores_neighbours(std::size_t axis) const {
    return std::ranges::all_of(nest_.arrays(), [&](Id term) {
      return !graph_[term].is(role::output) || base_.axes[axis].stride_in(nest_.strides(term)) == 1;
    });
  }

  /// As many as a register holds of the widest type in the innermost loop.
  [[nodiscard]] int lanes_for(std::span<const Id> terms, const TileShape& tile) const {
    int widest = 2;
    for (const Id term : terms) {
      if (is_hot(term) && varies_along(term, tile.across) && graph_[term].op != Op::reduce)
        widest = std::max(widest, size_of(part_of(graph_[term].type)));
    }
    return static_cast<int>(std::bit_floor<std::uint64_t>(
        std::min<std::int64_t>(model_.register_bytes / widest, base_.axes[tile.across].extent)));
  }

  /// The bytes that a reduction carries through its innermost loop, for each result.
  [[nodiscard]] int state_bytes(Id reduction) const {
    const DType type = graph_[reduction].type;
    const int element = size_of(graph_[graph_.operands(reduction)[0]].type);
    switch (graph_[reduction].fold()) {
      case Fold::var:
      case Fold::stddev: return 4 * size_of(DType::float64);
      case Fold::argmin:
      case Fold::argmax: return element + size_of(type);
      case Fold::mean: return size_of(widened(type)) * (element == size_of(widened(type)) ? 2 : 1);
      case Fold::prod: return 2 * size_of(widened(type));
      case Fold::dot: return std::max(size_of(type), type == DType::bool_ ? 1 : 4);
      default: return size_of(type);
    }
  }

  /// The registers that hold so many bytes for each lane.
  [[nodiscard]] double registers(int bytes, const TileShape& tile) const {
    const int lanes = model_.parallelism == Parallelism::simd ? tile.across_step.lanes : 1;
    return ceil_divide(bytes * lanes, model_.register_bytes);
  }

  [[nodiscard]] double copies(AxisSet axes, const TileShape& tile) const {
    double count = 1;
    for (std::size_t each = 0; each < base_.axes.size(); ++each) {
      if ((base_.axes[each].covers & axes) == 0) continue;
      count *= (each == tile.across ? tile.across_step
                : each == tile.down ? tile.down_step
                                    : base_.axes[each].step)
                   .unroll;
    }
    return count;
  }

  /// One trip of the innermost loop.
  struct Work {
    double operations = 0;
    double loads = 0;
    double states = 0;
    /// The operands that stay in registers while the others pass by.
    double held = 0;
    /// The cost of all copies of the code.
    double code = 0;
  };

  [[nodiscard]] Work work_of(const TileShape& tile, std::span<const Id> terms) const {
    Work work;
    const auto lanes = static_cast<double>(tile.across_step.lanes);
    for (const Id term : terms) {
      const double count = copies(steps_along(term), tile);
      const double parts = is_complex(graph_[term].type) ? 2 : 1;
      const double share = is_hot(term) ? 1 : 1 / static_cast<double>(nest_.count(hot_));
      if (!is_operand(term, tile)) {
        const bool reduces = graph_[term].op == Op::reduce;
        const double state = reduces ? registers(state_bytes(term), tile) : 0;
        const double cost = parts * (reduces ? state : static_cast<double>(own_cost(graph_, term)));
        work.operations += cost * count * share;
        work.code += cost * count;
        if (reduces && (nest_.group.terms[term].folded & hot_) != 0)
          work.states += state * copies(nest_.varies(term), tile);
      } else if (is_hot(term) && nest_.varies(term) != 0) {
        work.loads += parts * count;
        if (!varies_along(term, tile.across)) continue;
        const bool is_strided = stride_of(term, tile.across) != 1;
        if (tile.down != no_axis && !varies_along(term, tile.down)) {
          work.held += parts * count;
          // Filling its pack costs a little for each vector, or for each lane.
          const auto reuse =
              static_cast<double>(std::min(base_.axes[tile.down].extent, model_.pack_reuse));
          work.operations += 4 * count * (is_strided ? lanes : 1) * tile.down_step.unroll / reuse;
        } else if (is_strided) {
          work.operations += 3 * count * lanes;
        }
      }
    }
    return work;
  }

  /// Vector operations for one element of the innermost loop. Infinite if the tile does not fit.
  [[nodiscard]] double cost_of(const TileShape& tile, std::span<const Id> terms) const {
    const Work work = work_of(tile, terms);
    const bool is_single = tile.across_step.unroll == 1 && tile.down_step.unroll == 1;
    constexpr double temporaries = 2;
    if (!is_single && (work.states + work.held + temporaries > model_.registers ||
                       work.code > tuning::unrolled_cost)) {
      return infinity;
    }
    constexpr double loop_overhead = 2;
    double cost = std::max({work.operations, work.loads, tuning::operations_in_flight}) +
                  work.loads / 4 + loop_overhead;
    cost /= static_cast<double>(tile.across_step.size() * tile.down_step.size());
    for (const auto& [axis, step] :
         {std::pair(tile.across, tile.across_step), {tile.down, tile.down_step}}) {
      if (axis == no_axis || base_.axes[axis].extent >= tuning::long_axis) continue;
      const std::int64_t extent = base_.axes[axis].extent;
      cost *= static_cast<double>(round_up(extent, step.size())) / static_cast<double>(extent);
    }
    // If nothing is reused down the tile, each of its lines is only one more stream of memory.
    if (work.held == 0) cost *= 1 + (tile.down_step.unroll - 1) / tuning::operations_in_flight;
    const double store = stores_neighbours(tile.across) ? 2.0 / tile.across_step.lanes : 3;
    cost += store * copies(nest_.parallel & ~tile_axes(tile), tile) /
            static_cast<double>(nest_.count(looped_));
    // Among tiles that are about as fast, the smaller compiles sooner.
    return cost * (1 + work.code / (10.0 * tuning::unrolled_cost));
  }

  [[nodiscard]] AxisSet tile_axes(const TileShape& tile) const {
    return base_.axes[tile.across].covers |
           (tile.down != no_axis ? base_.axes[tile.down].covers : 0);
  }

  /// Makes the tile's axes the innermost parallel ones, with one tile for each task.
  [[nodiscard]] Schedule with_tile(TileShape& tile) {
    const auto move_inwards = [&](std::size_t& axis, std::size_t& other) {
      for (; axis + 1 < base_.loops_over(nest_.parallel).size(); ++axis) {
        std::swap(base_.axes[axis], base_.axes[axis + 1]);
        if (other == axis + 1) other = axis;
      }
    };
    if (tile.down != no_axis) move_inwards(tile.down, tile.across);
    move_inwards(tile.across, tile.down);
    Schedule schedule = base_;
    schedule.subgroup = tile.across_step.lanes * tile.down_step.lanes;
    for (const auto& [each, step] :
         {std::pair(tile.across, tile.across_step), {tile.down, tile.down_step}}) {
      if (each == no_axis) continue;
      schedule.axes[each].step = step;
      if (schedule.axes[each].kind == Axis::Kind::parallel) schedule.axes[each].task = step.size();
    }
    return schedule;
  }

  /// Cuts rows that are much longer than the results are many.
  void cut_into_pieces(Schedule& schedule, std::int64_t most) const {
    const std::int64_t results = nest_.count(nest_.parallel);
    const std::int64_t length = nest_.count(nest_.group.inner);
    // A product's results share so much that a task needs thousands of them.
    const bool is_product =
        std::ranges::count_if(schedule.axes, [](const Axis& axis) {
          return axis.kind == Axis::Kind::parallel && axis.extent >= tuning::short_axis;
        }) > 1;
    const std::int64_t enough = tuning::enough_results * (is_product ? tuning::enough_results : 1);
    constexpr std::int64_t least = 4 * tuning::block_steps;
    if (results < enough && length > 4 * least && nest_.steps() > 64 * tuning::launch_cost)
      cut_rows(nest_, schedule, &Axis::task, std::max(least, ceil_divide(length, most)));
  }

  void choose_tasks(Schedule& schedule, const TileShape& tile) const {
    // What the lanes read should stay in cache while the loops around them come back to it.
    std::int64_t bytes = 0;
    AxisSet reusing = tile.down != no_axis ? nest_.parallel : 0;
    for (const Id term : operands(tile)) {
      if (!varies_along(term, tile.across) || varies_along(term, tile.down)) continue;
      std::int64_t each = size_of(graph_[term].type);
      for (const Axis& axis : schedule.axes) {
        if (axis.kind != Axis::Kind::parallel && (axis.covers & nest_.varies(term)) != 0)
          each *= axis.span();
      }
      bytes += each;
      reusing &= ~nest_.varies(term);
    }
    Axis& across = schedule.axes[tile.across];
    const std::int64_t width =
        std::min(model_.scratch_bytes / std::max<std::int64_t>(bytes, 1), tuning::wide_row);
    across.task = std::max(across.task, std::min(across.extent, width / across.task * across.task));

    std::int64_t height = std::min(tuning::task_results / across.task, tuning::wide_row / 2);
    for (Axis& axis : schedule.axes | std::views::reverse) {
      if (axis.kind != Axis::Kind::parallel || axis.is_unrolled() || (axis.covers & reusing) == 0 ||
          bytes == 0)
        continue;
      axis.task = std::max(axis.task, std::min(axis.extent, height));
      height /= axis.task;
    }
    const bool is_shared =
        nest_.steps() * schedule.cost / static_cast<double>(nested_length()) > tuning::launch_cost;
    // Tasks that lose nothing by being small are many, so that a slow thread holds nobody up.
    share_out(schedule, !is_shared ? 1 : model_.threads * (reusing == 0 ? 4 : 1));
  }

  [[nodiscard]] bool gains_from_pack(Id term, const TileShape& tile,
                                     const Schedule& schedule) const {
    std::int64_t uses = 1;
    for (const Axis& axis : schedule.axes) {
      if ((axis.covers & nest_.varies(term)) != 0 || axis.kind == Axis::Kind::nested) continue;
      uses *= axis.is_tiled()                   ? axis.tiles()
              : axis.kind == Axis::Kind::folded ? axis.span() / axis.step.size()
                                                : 1;
    }
    const std::vector<std::size_t> loops = schedule.loops_over(looped_ & nest_.varies(term));
    const std::optional<std::int64_t> step =
        loops.empty() ? stride_of(term, tile.across) : stride_of(term, loops.back());
    if (!varies_along(term, tile.across)) {
      // Packing computes it with all lanes, and brings together what lies far apart.
      if (loops.empty()) return false;
      if (!step) return schedule.axes[loops.back()].span() >= tile.across_step.lanes || uses > 1;
      return uses > 2 &&
             std::abs(*step) * size_of(graph_[term].type) > 4 * tuning::cache_line_bytes;
    }
    if (stride_of(term, tile.across) != 1) return uses > 1;
    return uses > 4 && !loops.empty() && step != tile.across_step.size();
  }

  /// The lanes of a vector all go along one axis: that of the lanes that read the pack, if any do.
  [[nodiscard]] Pack simd_pack(Id term, const TileShape& tile, const Schedule& schedule) const {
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
    std::int64_t cost = 0;
    for (Id term = 0; term < graph_.size(); ++term)
      cost += nest_.loop_of(term) > 0 ? own_cost(graph_, term) : 0;
    for (const std::size_t axis : schedule.where(&Axis::is_tiled))
      cost *= schedule.axes[axis].step.unroll;
    return cost > tuning::unrolled_cost / 2;
  }

  /// Gives the tile the threads of a block, and each as many results as its registers hold. False
  /// if the axes are too short.
  bool spread_block(TileShape& tile) const {
    const auto most = [&](std::size_t axis, std::int64_t limit) {
      return static_cast<int>(
          std::bit_floor<std::uint64_t>(std::min(base_.axes[axis].extent, limit)));
    };
    const int down = most(tile.down, subgroup_block_threads / most(tile.across, 16));
    const int across = most(tile.across, subgroup_block_threads / down);
    if (across * down < subgroup_block_threads) return false;
    tile.across_step = {1, across};
    tile.down_step = {1, down, across};

    const std::vector<Id> terms = nest_.needed(roots_, [&](Id id) { return is_operand(id, tile); });
    // A sum keeps its careful state beside that of the run.
    const bool has_runs = std::ranges::any_of(terms, [&](Id term) {
      return graph_[term].op == Op::reduce && is_hot(term) && graph_[term].fold() == Fold::sum;
    });
    const int words = has_runs ? 4 : 1;
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (const auto& [axis, step] :
           {std::pair(tile.across, &tile.across_step), {tile.down, &tile.down_step}}) {
        step->unroll *= 2;
        const Work work = work_of(tile, terms);
        const double results =
            static_cast<double>(nest_.count(nest_.parallel)) / copies(nest_.parallel, tile);
        // Beyond 4 x 4, more results for each thread are not worth leaving the card part idle.
        const bool fits = step->unroll <= 8 && step->size() <= base_.axes[axis].extent &&
                          work.states * words <= model_.registers / 2.0 &&
                          work.code <= tuning::unrolled_cost &&
                          (step->unroll <= 4 || results >= tuning::busy_threads / 8.0);
        if (!fits) step->unroll /= 2;
        has_grown |= fits;
      }
    }
    return true;
  }

  /// False if the packs do not fit.
  bool add_simt_packs(Schedule& schedule, const TileShape& tile) const {
    std::int64_t bytes = 0;
    for (const Id term : operands(tile)) {
      if (varies_along(term, tile.across) == varies_along(term, tile.down)) continue;
      Pack& pack = schedule.packs.emplace_back(make_pack(nest_, schedule, term));
      // Each thread has several loads under way.
      std::int64_t copies = nest_.cost(term) > tuning::short_axis ? 1 : tuning::streams;
      for (auto& [axis, step] : pack.loops) {
        step.unroll = static_cast<int>(
            std::clamp<std::int64_t>(schedule.axes[axis].span() / step.lanes, 1, copies));
        copies /= step.unroll;
      }
      // Threads that write down its columns then hit different banks.
      if (pack.dense_axis != pack.loops.back().axis) pack.padding = 1;
      bytes += pack_bytes(nest_, schedule, pack) + tuning::cache_line_bytes;
    }
    return bytes <= model_.scratch_bytes;
  }

  const Nest& nest_;
  const Graph& graph_;
  const CostModel& model_;
  /// With the short axes unrolled.
  Schedule base_;
  /// The folded and nested axes that have loops, and those of the innermost reduction among them.
  AxisSet looped_ = 0;
  AxisSet hot_ = 0;
  /// The terms that the loop over a row reduces or stores.
  std::vector<Id> roots_;
};

}  // namespace

std::optional<Schedule> schedule_tiles(const Nest& nest, const CostModel& model) {
  if (nest.count(nest.parallel) < tuning::least_row) return std::nullopt;
  TileScheduler scheduler(nest, model);
  return model.parallelism == Parallelism::simd ? scheduler.for_simd() : scheduler.for_simt();
}

}  // namespace onepass::detail::inline ir
