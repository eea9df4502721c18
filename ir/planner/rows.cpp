#include "ir/planner/rows.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {
namespace {

/// The terms that have a place in memory. The first is the one whose order is best to follow.
std::vector<Id> arrays_of(const FusionGroup& group) {
  std::vector<Id> arrays;
  for (Id term = 0; term < group.graph.size(); ++term) {
    if (group.graph[term].operand_count == 0 || group.graph[term].is(role::output))
      arrays.push_back(term);
  }
  const auto weight = [&](Id term) {
    const Layout& layout = group.terms[term].access.first;
    return std::tuple(-std::ranges::count(layout.strides, 0), group.graph[term].op == Op::buffer,
                      size_of(group.graph[term].type));
  };
  std::iter_swap(arrays.begin(), std::ranges::max_element(arrays, {}, weight));
  return arrays;
}

IndexSpace space_over(const FusionGroup& group, AxisSet axes, std::span<const Id> arrays,
                      std::int64_t least_width, bool is_ordered = false) {
  const Shape shape = select_axes(group.shape, axes);
  std::vector<Shape> strides;
  if (is_ordered) strides.push_back(row_major_strides(shape));
  for (const Id term : arrays)
    strides.push_back(select_axes(group.terms[term].access.first.strides, axes));
  return {shape, strides, least_width};
}

}  // namespace

RowSpace::RowSpace(const FusionGroup& group, const CostModel& model, RowWork::Kind kind)
    : RowSpace(group, model, kind, arrays_of(group)) {}

RowSpace::RowSpace(const FusionGroup& group, const CostModel& model, RowWork::Kind kind,
                   std::span<const Id> arrays)
    : across_(space_over(group, ~group.inner, arrays, model.has_rows ? least_row : INT64_MAX)),
      across_flat_(space_over(group, ~group.inner, arrays, INT64_MAX)),
      along_(space_over(group, group.inner, arrays, 1, kind == RowWork::Kind::ordered)),
      largest_(group.terms[arrays[0]].access.first.strides) {
  if (kind == RowWork::Kind::unordered) along_.avoid_short_rows();

  const std::int64_t step = std::abs(along_.last_stride(select_axes(largest_, group.inner)));
  const std::int64_t row_step = std::abs(across_.last_stride(select_axes(largest_, ~group.inner)));
  work_ = {.kind = kind,
           .rows = across_.extent().count(),
           .width = along_.extent().width,
           .lines = along_.extent().height,
           .neighbours = row_step <= step ? across_.last_extent() : 1,
           .step_bytes = step * size_of(group.graph[arrays[0]].type),
           // Overlapping loops start on values that mean nothing, which a function or a check must
           // not see.
           .has_many_loops = group.broadcasts_back && !group.graph.contains(Op::call) &&
                             !group.graph.contains(Op::check),
           .may_split = !group.broadcasts_back};
}

RowWork RowSpace::merging(std::int64_t pieces) const {
  return {.kind = work_.kind,
          .rows = work_.rows,
          .width = pieces,
          .neighbours = work_.rows,
          .step_bytes = work_.rows * std::int64_t{sizeof(double)},
          .may_split = false};
}

void RowSpace::set_extent(Launch& launch, const Schedule& schedule, std::int64_t cost) const {
  const Extent rows = schedule.subgroup == 0
                          ? across_.extent()
                          : Extent{1, ceil_divide(work_.rows, schedule.rows_in_turn)};
  launch.extent = {rows.width, rows.height * schedule.pieces(), schedule.chunks()};
  if (schedule.coalesced_rows > 1)
    launch.extent = {schedule.coalesced_rows,
                     ceil_divide(launch.extent.height, schedule.coalesced_rows)};
  launch.kernel.subgroup = schedule.subgroup;
  // Costs count the work of one lane, and a subgroup of one leaves the others idle.
  constexpr std::int64_t idle_lanes = 8;
  launch.row_cost = cost * schedule.rows_in_turn * schedule.piece_width * schedule.piece_lines *
                    (schedule.subgroup == 1 ? idle_lanes : 1);
}

RowThread::RowThread(BodyWriter& body, const RowSpace& space, const Schedule& schedule)
    : body(body), space(space), schedule(schedule) {
  Builder& builder = body.builder;
  const Value zero = builder.constant(std::int64_t{0});
  lane = schedule.subgroup > 1 ? builder.add(Op::lane, DType::int64, {}) : zero;
  // A quotient and what it leaves.
  const auto divide = [&](Value number, std::int64_t by) {
    const Value divisor = body.argument(by);
    const Value quotient = (number.to(DType::uint64) / divisor.to(DType::uint64)).to(DType::int64);
    return std::pair(quotient, number - quotient * divisor);
  };

  const IndexSpace& across = space.across(schedule);
  const std::int64_t height = schedule.subgroup == 0 ? across.extent().height : space.work().rows;
  const bool is_split = schedule.pieces() > 1;
  Value y = body.index(1);
  if (schedule.coalesced_rows > 1) {
    // Subgroups beyond the last one repeat its work, since a block's subgroups wait for each other.
    y = least(y * body.argument(schedule.coalesced_rows) + body.index(0),
              body.argument(height * schedule.pieces() - 1));
  }
  piece = zero;
  if (is_split) std::tie(piece, y) = height > 1 ? divide(y, height) : std::pair(y, zero);
  across_ = std::make_unique<IndexSpace::Indexer>(
      across, schedule.subgroup == 0 ? body.index(0) : y, y, body.arguments());

  const bool has_lines = schedule.lines > 1;
  begin = first_line_ = zero;
  end = body.argument(schedule.width);
  end_line_ = has_lines ? body.argument(schedule.lines) : zero;
  const auto narrow = [&](Value& from, Value& to, Value number, std::int64_t length) {
    const Value size = body.argument(length);
    from = least(from + number * size, to);
    to = least(from + size, to);
  };
  const auto narrow_to = [&](Value number, std::int64_t in_line, std::int64_t width,
                             std::int64_t lines) {
    const auto [down, along] = has_lines ? divide(number, in_line) : std::pair(zero, number);
    narrow(begin, end, along, width);
    if (has_lines) narrow(first_line_, end_line_, down, lines);
  };
  if (is_split)
    narrow_to(piece, schedule.pieces_in_line(), schedule.piece_width, schedule.piece_lines);
  if (schedule.chunk_width > 0)
    narrow_to(body.index(2), schedule.chunks_in_line(), schedule.chunk_width, 1);
}

void RowThread::move_to(Value row) {
  across_ =
      std::make_unique<IndexSpace::Indexer>(space.across(schedule), row, row, body.arguments());
}

Value RowThread::row_start(Id term) {
  const FusionGroup& group = body.group();
  return across_->offset(select_axes(group.terms[term].access.first.strides, ~group.inner));
}

Value RowThread::cell(Value of_piece) {
  if (space.work().rows == 1) return of_piece;
  return of_piece * body.argument(space.work().rows) + row();
}

void RowThread::for_each_line(const std::function<void(Value)>& visit) {
  if (schedule.lines == 1) return visit(first_line_);
  count_up(first_line_, end_line_, 1, visit);
}

void RowThread::for_each_column(Value from, Value to, int unroll,
                                const std::function<void(std::span<const Value>, Value)>& visit) {
  constexpr std::int64_t steps_between_renormalising = 32;
  Builder& builder = body.builder;
  const std::int64_t subgroup = std::max(schedule.subgroup, 1);
  const std::int64_t stride = subgroup * unroll;
  const auto is_due = [&](Value first) {
    return (first & builder.constant(steps_between_renormalising * subgroup - 1)) == first.like(0);
  };

  const Value whole_end = from + ((to - from) & builder.constant(-stride));
  count_up(from, whole_end, stride, [&](Value first) {
    std::vector<Value> columns(unroll);
    for (int i = 0; i < unroll; ++i) columns[i] = first + builder.constant(i * subgroup) + lane;
    visit(columns, is_due(first));
  });
  if (stride == 1) return;
  count_up(whole_end, to, subgroup, [&](Value first) {
    const Value column = first + lane;
    builder.when(column < to, [&] { visit({&column, 1}, is_due(first)); });
  });
}

State RowThread::combine(const Reducer& reducer, State state) {
  if (schedule.subgroup <= 1) return state;
  for (int distance = schedule.subgroup / 2; distance > 0; distance /= 2) {
    State other = state;
    for (Value& part : other) part = body.builder.add(Op::exchange, part.type(), {part}, distance);
    state = reducer.merge(state, other);
  }
  for (Value& part : state) part = body.builder.add(Op::first_lane, part.type(), {part});
  return state;
}

State RowThread::merge_pieces(const Reducer& reducer, std::span<const Value> memories,
                              Value count) {
  const Accumulator total(reducer.identity(body.builder));
  row();
  const auto visit = [&](std::span<const Value> pieces, Value /*is_due*/) {
    std::vector<State> states;
    states.reserve(pieces.size());
    for (const Value each : pieces) states.push_back(load_state(memories, cell(each)));
    for (const State& state : states) total.assign(reducer.merge(total.read(), state));
  };
  for_each_column(count.like(0), count, schedule.unroll, visit);
  return combine(reducer, total.read());
}

State RowThread::resume(const State& first, std::span<const Value> memories) {
  if (schedule.chunk_width == 0) return first;
  const Accumulator state(first);
  const Value at = cell(piece);
  body.builder.when(body.index(2) != at.like(0), [&] { state.assign(load_state(memories, at)); });
  return state.read();
}

void RowThread::save(const State& state, std::span<const Value> memories) {
  const Value at = cell(piece);
  once([&] {
    for (std::size_t i = 0; i < state.size(); ++i)
      body.builder.statement(Op::store, {memories[i], at, state[i]});
  });
}

void RowThread::once(const std::function<void()>& write) {
  schedule.subgroup > 1 ? body.builder.when(lane == lane.like(0), write) : write();
}

State load_state(std::span<const Value> memories, Value cell) {
  State state;
  for (const Value memory : memories)
    state.push_back(cell.builder->add(Op::load, memory.type(), {memory, cell}));
  return state;
}

StateArrays::StateArrays(const Reducer& reducer, std::int64_t cells, Plan& plan)
    : first(plan.array_count), cells(cells) {
  Builder builder;
  for (const Value part : reducer.identity(builder)) types.push_back(part.type());
  plan.array_count += static_cast<Id>(types.size());
}

std::vector<Value> StateArrays::to_write(BodyWriter& body) const {
  std::vector<Value> memories;
  memories.reserve(types.size());
  for (Id i = 0; i < types.size(); ++i)
    memories.push_back(body.result(first + i, types[i], cells * size_of(types[i])));
  return memories;
}

std::vector<Value> StateArrays::to_read(BodyWriter& body) const {
  std::vector<Value> memories;
  memories.reserve(types.size());
  for (Id i = 0; i < types.size(); ++i) memories.push_back(body.input(first + i, types[i]));
  return memories;
}

}  // namespace onepass::detail::inline ir
