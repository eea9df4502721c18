#include "ir/planner/tiles.hpp"

#include <algorithm>
#include <ranges>

#include "ir/planner/estimates.hpp"
#include "ir/planner/runs.hpp"

namespace onepass::detail::inline ir {

TileModel::TileModel(const Nest& nest, const CostModel& model)
    : nest_(nest), graph_(nest.graph), model_(model), base_(plain_schedule(nest)) {
  unroll_short_axes(nest, base_, [&](Id term) { return nest.cost(term) > 2; });
  const std::vector<std::size_t> folded = base_.loops_over(nest.group.inner);
  Size copies = 1;
  for (const std::size_t each : folded | std::views::reverse) {
    Axis& axis = base_.axes[each];
    copies *= axis.extent;
    if (copies > tuning::short_row || copies * nest.element_cost() > tuning::unrolled_cost) break;
    axis.unroll_fully();
  }
  for (const std::size_t axis : base_.loops_over(nest.group.inner)) hot_ |= base_.axes[axis].covers;
  looped_ = hot_;
  for (const std::size_t axis : base_.loops_over(nest.group.nested))
    looped_ |= base_.axes[axis].covers;
  if (looped_ != hot_) hot_ = looped_ & ~hot_;
  for (Id term = 0; term < graph_.size(); ++term) {
    if (nest.folds_rows(term) || (graph_[term].is(role::output) && nest.moves(term)))
      roots_.push_back(term);
  }
}

std::vector<TileShape> TileModel::shapes() const {
  std::vector<TileShape> all;
  const std::vector<std::size_t> parallel = base_.loops_over(nest_.parallel);
  std::vector<std::size_t> others = parallel;
  others.push_back(no_axis);
  const std::vector<std::size_t> folded = base_.loops_over(nest_.group.inner);
  if (is_hot_nested() && !folded.empty()) others.push_back(folded.back());
  for (const std::size_t across : parallel) {
    for (const std::size_t down : others) {
      if (down != across) all.push_back({.across = across, .down = down});
    }
  }
  return all;
}

bool TileModel::is_operand(Id term, const TileShape& tile) const {
  if (std::ranges::binary_search(roots_, term)) return false;
  return graph_[term].operand_count == 0 || !varies_along(term, tile.across) ||
         (tile.down != no_axis && !varies_along(term, tile.down)) || is_hoisted(term);
}

bool TileModel::is_hoisted(Id term) const {
  return (nest_.varies(term) & (looped_ != 0 ? looped_ : ~nest_.parallel)) == 0;
}

std::vector<Id> TileModel::terms(const TileShape& tile) const {
  return nest_.needed(roots_, [&](Id id) { return is_operand(id, tile); });
}

std::vector<Id> TileModel::operands(const TileShape& tile) const {
  std::vector<Id> found = terms(tile);
  std::erase_if(found, [&](Id id) {
    return !is_operand(id, tile) || is_hoisted(id) || graph_[id].is(role::gathered);
  });
  return found;
}

std::optional<Size> TileModel::stride_of(Id term, std::size_t axis) const {
  while (graph_[term].op == Op::cast && own_cost(graph_, term) == 0)
    term = graph_.operands(term)[0];
  if (graph_[term].operand_count > 0 || !nest_.group.terms[term].access.then.empty())
    return std::nullopt;
  return graph_[term].op == Op::buffer ? base_.axes[axis].stride_in(nest_.strides(term)) : 1;
}

/// What one vector of an array takes to load or store, beyond what neighbouring elements would.
Cost TileModel::shuffle_cost(Id array, const TileShape& tile) const {
  const std::optional<Size> stride = base_.axes[tile.across].stride_in(nest_.strides(array));
  const Cost by_lane = tuning::lane_access_cost * tile.across_step.lanes;
  if (!stride || !nest_.group.terms[array].access.then.empty()) return by_lane;
  if (*stride == 0 || *stride == 1) return 0;
  const bool is_tiny =
      magnitude(*stride) <= tuning::tiny_stride && tile.across_step.lanes >= tuning::short_axis;
  return is_tiny ? 2.0 * Cost(magnitude(*stride)) : by_lane;
}

Cost TileModel::store_cost(const TileShape& tile) const {
  Cost cost = 0;
  for (const Id term : nest_.arrays())
    cost += graph_[term].is(role::output) ? 2 + shuffle_cost(term, tile) : 0;
  return cost;
}

/// The bytes that a reduction carries through its innermost loop, for each result.
int TileModel::state_bytes(Id reduction) const {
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
    default: return integer_run(nest_, reduction) > 0 ? 4 : size_of(type);
  }
}

Cost TileModel::copies(AxisSet axes, const TileShape& tile) const {
  Cost count = 1;
  for (std::size_t each = 0; each < base_.axes.size(); ++each) {
    if ((base_.axes[each].covers & axes) == 0) continue;
    count *= (each == tile.across ? tile.across_step
              : each == tile.down ? tile.down_step
                                  : base_.axes[each].step)
                 .unroll;
  }
  return count;
}

void TileModel::add_operand(TileWork& work, Id term, const TileShape& tile) const {
  const Cost count = copies(nest_.varies(term), tile) * (is_complex(graph_[term].type) ? 2 : 1);
  work.loads += count;
  // A pack is filled with all lanes, but without a loop along the row there is none.
  auto fetch = Cost(nest_.cost(term) - 1);
  if (!varies_along(term, tile.across)) {
    if (hot_ == 0) work.operations += count * fetch;
    return;
  }
  for (const Id below : nest_.needed(term))
    fetch += graph_[below].op == Op::buffer ? shuffle_cost(below, tile) : 0;

  if (tile.down != no_axis && !varies_along(term, tile.down)) {
    work.held += count;
    const Cost tiles = Cost(smaller(extent(tile.down), model_.pack_reuse)) / tile.down_step.unroll;
    const bool is_packed = tiles > (fetch > 0 ? 1 : double{tuning::least_reuse});
    work.operations += count * (is_packed ? (fetch + tuning::pack_cost) / tiles : fetch);
    return;
  }
  // What the tile does not reuse, other tasks read again, from further away.
  const auto is_reused_along = [&](std::size_t axis) { return !varies_along(term, axis); };
  const bool is_read_again = std::ranges::any_of(base_.loops_over(nest_.parallel), is_reused_along);
  work.operations += count * (fetch + (is_read_again ? 1 : 0));
}

TileWork TileModel::work_of(const TileShape& tile, std::span<const Id> terms) const {
  const int lanes = model_.parallelism == Parallelism::simd ? tile.across_step.lanes : 1;
  TileWork work;
  for (const Id term : terms) {
    if (is_operand(term, tile)) {
      if (is_hot(term) && nest_.varies(term) != 0) add_operand(work, term, tile);
      continue;
    }
    const bool reduces = graph_[term].op == Op::reduce;
    const Cost registers =
        reduces ? ceil_divide(state_bytes(term) * lanes, model_.register_bytes) : 0;
    const Cost cost = (reduces ? registers : Cost(own_cost(graph_, term))) *
                      (is_complex(graph_[term].type) ? 2 : 1) * copies(steps_along(term), tile);
    work.operations += is_hot(term) ? cost : cost / Cost(nest_.count(hot_));
    work.code += cost;
    if ((nest_.group.terms[term].folded & hot_) != 0)
      work.states += registers * copies(nest_.varies(term), tile);
  }
  return work;
}

Schedule TileModel::with_tile(TileShape& tile, Size most_pieces) {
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

  // Rows are cut if they are much longer than the results are many.
  const Size results = nest_.count(nest_.parallel);
  const Size length = nest_.count(nest_.group.inner);
  // A product's results share so much that a task needs thousands of them.
  const bool is_product =
      std::ranges::count_if(schedule.axes, [](const Axis& axis) {
        return axis.kind == Axis::Kind::parallel && axis.extent >= tuning::short_axis;
      }) > 1;
  const Size enough = tuning::enough_results * (is_product ? tuning::enough_results : 1);
  constexpr std::int64_t least = 4 * tuning::block_steps;
  if (results < enough && length > 4 * least && nest_.steps() > 64 * tuning::launch_cost)
    cut_rows(nest_, schedule, &Axis::task, larger(least, ceil_divide(length, most_pieces)));
  return schedule;
}

}  // namespace onepass::detail::inline ir
