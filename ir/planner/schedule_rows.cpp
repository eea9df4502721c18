// Schedules for nests that read each element about once. What matters is that neighbouring lanes
// read neighbours, and that all threads have work.
#include <algorithm>
#include <bit>

#include "ir/kernel/kernel.hpp"
#include "ir/planner/scheduler.hpp"

namespace onepass::detail::inline ir {
namespace {

/// What the choice depends on. Each row has `lines` of `width` elements.
struct Rows {
  enum class Order : std::uint8_t { any, fixed, scan };

  Order order = Order::any;
  Size count = 1;
  Size width = 1;
  Size lines = 1;
  /// How many rows lie side by side in the largest input, with neighbouring elements.
  Size neighbours = 1;
  /// From one element of a line to the next, in that input.
  Size step_bytes = 0;
  /// Whether merging two states takes much longer than taking in an element.
  bool merges_slowly = false;
  /// Whether each row is gone over several times, in loops that may run as a pipeline.
  bool has_many_loops = false;
  /// False if a row must stay with one subgroup, in one launch.
  bool may_split = true;

  [[nodiscard]] Size length() const { return width * lines; }
};

/// Who does which part of the rows.
struct RowChoice {
  /// As in `Schedule`. The subgroup's lanes go along the width.
  int subgroup = 0;
  Size coalesced_tasks = 1;
  int unroll = 1;
  /// Unless 0, the elements of a piece, and of a cache block.
  Size piece = 0;
  Size block = 0;
  /// If more than 1, a subgroup takes so many rows as a pipeline.
  Size pipelined_rows = 1;
};

using enum Rows::Order;
using tuning::warp;

/// Cuts rows into at most about `most` pieces, of at least about `least` elements.
void cut_into_pieces(RowChoice& choice, const Rows& rows, Size least, Size most) {
  if (!rows.may_split || rows.order == fixed) return;
  if (rows.order == scan) most = smaller(most, tuning::most_scan_pieces);
  choice.piece = larger(least, ceil_divide(rows.length(), most));
}

RowChoice choose_for_simd(const Rows& rows) {
  using tuning::piece_length;
  constexpr std::int64_t lanes = tuning::least_row;
  RowChoice choice;
  const bool is_column = rows.step_bytes >= tuning::cache_line_bytes;
  const bool is_short = rows.width < lanes / 2 || (rows.width < lanes && rows.count >= lanes);
  if (!is_short && rows.neighbours < (is_column ? lanes : 4 * lanes)) {
    const bool goes_alone = rows.order == fixed || rows.merges_slowly;
    const Size subgroup = rows.order == scan || rows.width < 2 * lanes ? lanes / 2
                          : rows.width < 16 * lanes                    ? lanes
                                                                       : 2 * lanes;
    choice.subgroup = goes_alone ? 1 : static_cast<int>(subgroup);
    // One row is read while the one before is worked on, and the one before that is written.
    if (rows.has_many_loops && rows.lines == 1 && rows.width >= 16 * lanes &&
        rows.count >= tuning::enough_results && rows.count * rows.width >= 32 * piece_length) {
      choice.pipelined_rows = smaller(rows.count / tuning::streams, tuning::most_pipelined_rows);
    }
    // The rows of a narrow matrix's columns share cache lines, which should last for them all.
    const Size sharing = smaller(rows.neighbours, lanes);
    if (rows.length() > 2 * piece_length && (rows.count < tuning::enough_results || sharing > 1))
      cut_into_pieces(choice, rows, piece_length / sharing, 2 * tuning::most_pieces * sharing);
    return choice;
  }

  const bool fits_cache = rows.count * rows.length() <= 8 * piece_length;
  if (fits_cache || !rows.may_split) return choice;
  if (rows.length() >= 2 * tuning::column_piece &&
      rows.count < (is_column && rows.order != scan ? tuning::enough_columns : tuning::wide_row))
    cut_into_pieces(choice, rows, tuning::column_piece, tuning::most_pieces);
  // Walking down a whole column would defeat the prefetchers. They can follow a few rows at once.
  const Size block = larger(tuning::streams,
                            tuning::near_bytes / larger(rows.step_bytes, tuning::cache_line_bytes));
  if (is_column && rows.length() > 2 * tuning::streams && block < rows.width) choice.block = block;
  return choice;
}

/// For columns: a block reads a few lines of the matrix at each step, and as much of each as it
/// can.
void coalesce_subgroups(RowChoice& choice, const Rows& rows) {
  constexpr std::int64_t block = subgroup_block_threads;
  // Rows that cannot be cut get their threads from larger subgroups, and still fill a sector of
  // floats.
  const Size columns = smaller(rows.neighbours, rows.may_split ? warp : 8);
  const Size lanes = rows.width < 2 * block ? 8 : block / columns;
  choice.subgroup = static_cast<int>(bit_floor(lanes));
  choice.coalesced_tasks = smaller(block / choice.subgroup / columns * columns, rows.count);
}

RowChoice choose_for_simt(const Rows& rows) {
  using tuning::busy_threads;
  constexpr std::int64_t block = subgroup_block_threads;
  constexpr std::int64_t two_warps = std::int64_t{2} * warp;
  RowChoice choice{.unroll = tuning::loads_under_way};
  const bool has_enough_rows = rows.count >= busy_threads / 16 || rows.length() <= block ||
                               (rows.may_split && rows.width < two_warps);
  const bool goes_across =
      rows.order == fixed || rows.width < 8 || (rows.neighbours >= warp && has_enough_rows);
  if (!goes_across && rows.order == any && rows.neighbours > 1 && rows.width >= two_warps) {
    coalesce_subgroups(choice, rows);
  } else if (!goes_across) {
    const bool is_long = rows.width >= (rows.count < busy_threads / warp ? 4 : 16) * block;
    choice.subgroup = static_cast<int>(is_long ? block : rows.width >= two_warps ? warp : 8);
  }
  const std::int64_t threads = std::max(choice.subgroup, 1);
  const std::int64_t least = tuning::least_thread_steps * threads;
  if (rows.length() <= (goes_across ? 8 : 2) * least || rows.count * threads >= busy_threads)
    return choice;
  // Small elements need more loads to keep as many bytes under way.
  if (rows.order == any && rows.may_split && rows.width >= least && rows.step_bytes > 0)
    choice.unroll = rows.step_bytes <= 2 ? 16 : rows.step_bytes <= 4 ? 8 : 4;
  cut_into_pieces(choice, rows, least, busy_threads / (rows.count * threads));
  return choice;
}

class RowScheduler {
 public:
  RowScheduler(const Nest& nest, const CostModel& model, Schedule start, Rows::Order order)
      : nest_(nest), model_(model), schedule_(std::move(start)) {
    const std::vector<std::size_t> along = folded();
    if (order == any && !along.empty() && axis(along.back()).extent < tuning::least_row) {
      std::swap(axis(along.back()),
                axis(std::ranges::max(along, {}, [&](std::size_t i) { return axis(i).extent; })));
    }
    if (along.size() > 1) fuse_axes(schedule_, along.front(), along.back());
    measure(order);
  }

  Rows rows;

  [[nodiscard]] RowChoice choose() const {
    switch (model_.parallelism) {
      case Parallelism::simd: return choose_for_simd(rows);
      case Parallelism::simt: return choose_for_simt(rows);
      default: return {};
    }
  }

  /// With `is_flat`, the rows are numbered through even if a launch could have a width.
  Schedule apply(const RowChoice& choice, bool is_flat = false) {
    schedule_.subgroup = choice.subgroup;
    schedule_.coalesced_tasks = choice.coalesced_tasks;
    if (const std::size_t count = parallel().size(); count > 0) {
      const bool has_width = choice.subgroup == 0 && model_.has_rows && !is_flat &&
                             axis(count - 1).extent >= tuning::least_row;
      fuse_axes(schedule_, 0, has_width ? count - 1 : count);
    }
    if (!folded().empty()) split_rows(choice);
    if (choice.pipelined_rows > 1) {
      axis(0).task = choice.pipelined_rows;
      schedule_.is_pipelined = true;
    }
    if (schedule_.pieces() > 1 && choice.subgroup > 1)
      schedule_.prefetch = flag::prefetch_far | flag::steady;
    if (choice.block > 0) add_blocks(choice.block);
    return std::move(schedule_);
  }

 private:
  Axis& axis(std::size_t number) { return schedule_.axes[number]; }
  [[nodiscard]] std::vector<std::size_t> parallel() const {
    return schedule_.loops_over(nest_.parallel);
  }
  [[nodiscard]] std::vector<std::size_t> folded() const {
    return schedule_.loops_over(nest_.group.inner);
  }

  void measure(Rows::Order order) {
    const Id largest = nest_.arrays()[0];
    const auto stride = [&](const std::vector<std::size_t>& axes) -> Size {
      if (axes.empty()) return 0;
      return magnitude(nest_.strides(largest)[axis(axes.back()).dimensions.back().last]);
    };
    rows.order = order;
    for (const std::size_t each : parallel()) rows.count *= axis(each).extent;
    for (const std::size_t each : folded())
      rows.lines *= std::exchange(rows.width, axis(each).extent);
    if (!parallel().empty() && stride(parallel()) <= stride(folded()))
      rows.neighbours = axis(parallel().back()).extent;
    rows.step_bytes = stride(folded()) * size_of(nest_.graph[largest].type);
    // A pipeline starts on values that mean nothing, which a function or a check must not see.
    rows.has_many_loops = nest_.group.broadcasts_back && !nest_.graph.contains(Op::call) &&
                          !nest_.graph.contains(Op::check) && nest_.group.nested == 0;
    rows.may_split =
        !nest_.group.broadcasts_back && (!nest_.has_reuse() || rows.count < tuning::enough_results);
  }

  void split_rows(const RowChoice& choice) {
    const std::vector<std::size_t> along = folded();
    Axis& width = axis(along.back());
    // An axis that is as long as its unrolling would count as unrolled in full.
    const bool unrolls =
        nest_.element_cost() <= tuning::heavy_element && width.extent != choice.unroll;
    width.step = {unrolls ? choice.unroll : 1, std::max(choice.subgroup, 1)};
    if (choice.piece == 0) return;
    const std::int64_t whole_steps = std::max(32, choice.subgroup * choice.unroll);
    width.task = smaller(rows.width, round_up(fit_box({rows.width}, choice.piece)[0], whole_steps));
    if (along.size() > 1)
      axis(along[0]).task = std::clamp<Size>(choice.piece / rows.width, 1, rows.lines);
  }

  /// Has the lanes go across a few thousand columns, a few rows of the matrix at a time.
  void add_blocks(Size block) {
    const std::vector<std::size_t> along = folded();
    if (parallel().empty() || block >= axis(along.back()).task) return;
    Axis& columns = axis(parallel().back());
    if (columns.extent < tuning::least_row) return;
    // Four registers of doubles keep enough loads under way.
    schedule_.subgroup = static_cast<int>(bit_floor(smaller(
        columns.extent, std::max<std::int64_t>(model_.register_bytes / 2, tuning::least_row))));
    columns.step.lanes = schedule_.subgroup;
    columns.task = smaller(columns.extent, tuning::wide_row + tuning::wide_row / 2);
    if (along.size() > 1) axis(along[0]).block = 1;
    axis(along.back()).block = block;
    // With a load instruction for each stream, a prefetcher that goes by instruction sees steady
    // steps.
    if (rows.order != scan && block == tuning::streams &&
        nest_.element_cost() <= tuning::short_axis)
      axis(along.back()).step.unroll = tuning::streams;
    schedule_.spills_states = true;
    schedule_.prefetch = flag::prefetch_near | flag::steady;
    share_out(schedule_, model_.threads);
  }

  const Nest& nest_;
  const CostModel& model_;
  Schedule schedule_;
};

}  // namespace

Schedule schedule_rows(const Nest& nest, const CostModel& model, bool goes_across) {
  Schedule start = plain_schedule(nest);
  const Size length = nest.count(nest.group.inner);
  if (model.fuses && !goes_across) {
    unroll_short_axes(nest, start, [](Id) { return true; });
    if (nest.is_large() && length <= tuning::short_axis &&
        length * nest.element_cost() <= tuning::unrolled_cost) {
      for (const std::size_t axis : start.loops_over(nest.group.inner))
        start.axes[axis].unroll_fully();
    }
  }
  const Size copies = start.copies();
  RowScheduler scheduler(nest, model, std::move(start), nest.is_ordered() ? fixed : any);
  if (goes_across) scheduler.rows.neighbours = scheduler.rows.count;
  // Rows that share all their elements gain nothing from running side by side on a GPU.
  if (model.parallelism == Parallelism::simt && nest.has_reuse() && nest.group.nested != 0)
    scheduler.rows.neighbours = 1;
  RowChoice choice = scheduler.choose();
  // Unrolled copies keep a core busy with fewer lanes, and more would only take longer to compile.
  if (model.parallelism == Parallelism::simd && copies > 2) {
    const bool is_heavy = copies * nest.element_cost() > tuning::heavy_element;
    choice.subgroup =
        std::min(choice.subgroup, static_cast<int>(tuning::least_row) / (is_heavy ? 2 : 1));
  }
  return scheduler.apply(choice, goes_across);
}

Schedule schedule_merge(const Nest& nest, const CostModel& model, Size pieces) {
  Schedule start = plain_schedule(nest);
  const std::vector<std::size_t> along = start.loops_over(nest.group.inner);
  fuse_axes(start, along.front(), along.back() + 1);
  Axis& axis = start.axes[along.front()];
  axis.extent = axis.task = pieces;
  axis.dimensions.resize(1);
  start.merges = true;
  start.cost = 1;
  RowScheduler scheduler(nest, model, std::move(start), any);
  Rows& rows = scheduler.rows;
  rows.neighbours = rows.count;
  rows.step_bytes = rows.count * std::int64_t{sizeof(double)};
  rows.may_split = false;
  return scheduler.apply(scheduler.choose());
}

Schedule schedule_scan(const Nest& nest, const CostModel& model, bool merges_slowly) {
  RowScheduler scheduler(nest, model, plain_schedule(nest), nest.is_ordered() ? fixed : scan);
  if (nest.is_scan()) return scheduler.apply(scheduler.choose());

  Rows& rows = scheduler.rows;
  const Size results = nest.group.terms.back().step;
  const Size window = rows.width - results + 1;
  rows.count *= ceil_divide(results, window);
  rows.width = window;
  rows.may_split = false;
  rows.merges_slowly = merges_slowly;
  Schedule schedule = scheduler.apply(scheduler.choose());
  Axis& axis = schedule.axes.back();
  axis.extent = results;
  axis.task = window;
  axis.step.unroll = 1;
  if (schedule.pieces() > 1 && schedule.subgroup > 1)
    schedule.prefetch = flag::prefetch_far | flag::steady;
  return schedule;
}

Schedule schedule_totals(const Nest& nest, const CostModel& model, Schedule of_scan) {
  const RowChoice choice = RowScheduler(nest, model, plain_schedule(nest), any).choose();
  Step& step = of_scan.axes.back().step;
  if (step.lanes == of_scan.subgroup && choice.subgroup > 0 && choice.coalesced_tasks == 1)
    step.lanes = of_scan.subgroup = choice.subgroup;
  return of_scan;
}

}  // namespace onepass::detail::inline ir
