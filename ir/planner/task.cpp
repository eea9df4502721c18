#include "ir/planner/task.hpp"

#include <algorithm>
#include <ranges>

namespace onepass::detail::inline ir {
namespace {

/// Whether the code finds out which part of the axis is its task's.
bool is_shared_out(const Axis& axis) {
  return axis.kind == Axis::Kind::parallel ? axis.step.size() < axis.extent : axis.tasks() > 1;
}

/// The axes by which the tasks are numbered, from the slowest. Pieces come first, so that
/// neighbouring tasks read neighbouring rows.
std::vector<std::size_t> task_axes(const Schedule& schedule) {
  std::vector<std::size_t> axes = schedule.where(is_shared_out);
  sort_stably(axes,
              [&](std::size_t axis) { return schedule.axes[axis].kind != Axis::Kind::folded; });
  return axes;
}

/// Whether the last of the `task_axes` is the launch's width.
bool has_width(const Schedule& schedule, std::span<const std::size_t> axes) {
  return schedule.subgroup == 0 && !axes.empty() &&
         schedule.axes[axes.back()].kind == Axis::Kind::parallel;
}

Size count_tasks(const Schedule& schedule, std::span<const std::size_t> axes) {
  Size count = 1;
  for (const std::size_t axis : axes) count *= schedule.axes[axis].tasks();
  return count;
}

Value quotient(Value a, Value b) {
  return (a.to(DType::uint64) / b.to(DType::uint64)).to(DType::int64);
}

DraftExtent extent_of(const Schedule& schedule) {
  const std::vector<std::size_t> axes = task_axes(schedule);
  const Size width =
      has_width(schedule, axes) ? schedule.axes[axes.back()].extent : schedule.coalesced_tasks;
  return {width, ceil_divide(count_tasks(schedule, axes), width)};
}

Size task_cost(const Schedule& schedule) {
  // Costs count the work of one lane, and a subgroup of one leaves the others idle.
  constexpr double idle_lanes = 8;
  Cost cost = schedule.cost * (schedule.subgroup == 1 ? idle_lanes : 1);
  for (const Axis& axis : schedule.axes)
    cost *= axis.kind != Axis::Kind::nested ? Cost(axis.task) : 1;
  return Size(smaller(larger(cost, 1), 0x1p50));
}

}  // namespace

void write_nest(const Nest& nest, const Schedule& schedule, const CostModel& model, Id stages,
                DraftPlan& plan, const std::function<void(const Task&, Id)>& write) {
  verify(nest, schedule);
  KernelWriter kernel(model, plan);
  kernel.begin_region(extent_of(schedule));
  kernel.launch.kernel.subgroup = schedule.subgroup;
  if (plan.describes_loops) kernel.launch.loops = to_string(nest, schedule);
  for (Id stage = 0; stage < stages; ++stage) {
    BodyWriter body(nest.group, kernel.launch);
    write(Task(body, nest, schedule), stage);
    kernel.add_stage(body, stage);
  }
  if (model.parallelism == Parallelism::simt &&
      kernel.launch.kernel.scratch_slots * nest_slot_bytes > model.scratch_bytes) {
    internal_error("too much scratch memory in\n" + to_string(nest, schedule));
  }
  DraftRegion& region = kernel.launch.regions[0];
  region.cost = region.largest_chain = task_cost(schedule);
  kernel.launch.work = Cost(region.extent.count()) * Cost(region.cost);
  plan.launches.push_back(kernel.finish());
}

Task::Task(BodyWriter& body, const Nest& nest, const Schedule& schedule, Value position)
    : body(body),
      builder(body.builder),
      nest(nest),
      schedule(schedule),
      lane(schedule.subgroup > 1 ? builder.add(Op::lane, DType::int64, {}) : number(0)),
      piece(number(0)) {
  for (const Axis& axis : schedule.axes) {
    const bool is_fixed = axis.kind == Axis::Kind::parallel && !is_shared_out(axis);
    box.push_back({piece, is_fixed ? number(axis.extent) : body.argument(axis.extent), piece});
  }
  std::vector<std::size_t> axes = task_axes(schedule);
  if (!position) position = body.index(1);
  if (has_width(schedule, axes)) {
    place({&axes.back(), 1}, body.index(0));
    axes.pop_back();
  } else if (schedule.coalesced_tasks > 1) {
    // Subgroups beyond the last one repeat its work, since a block's subgroups wait for each other.
    position = least(position * body.argument(schedule.coalesced_tasks) + body.index(0),
                     body.argument(count_tasks(schedule, axes) - 1));
  }
  place(axes, position);
}

/// Narrows the box to the task that has this position among those of the axes.
void Task::place(std::span<const std::size_t> axes, Value position) {
  bool has_piece = false;
  for (const std::size_t each : axes | std::views::reverse) {
    const Axis& axis = schedule.axes[each];
    if (axis.kind == Axis::Kind::folded && !std::exchange(has_piece, true)) piece = position;
    Value own = position;
    if (each != axes.front()) {
      position = divide_by(position, axis.tasks(), count_tasks(schedule, axes), body.arguments());
      own = own - position * body.argument(axis.tasks());
    }
    Range& range = box[each];
    const bool is_single = axis.kind == Axis::Kind::parallel && !axis.is_tiled();
    const Value size = is_single ? number(1) : body.argument(axis.task);
    range.origin = range.begin = own * size;
    range.end = least(range.begin + size, range.end);
  }
}

Cursor Task::start(const std::set<Id>& terms, std::uint16_t prefetch) const {
  Cursor cursor(body, nest, schedule, terms, prefetch);
  for (std::size_t each = 0; each < schedule.axes.size(); ++each) {
    const Axis& axis = schedule.axes[each];
    if (axis.is_unrolled() || (axis.kind == Axis::Kind::parallel && !axis.is_tiled()))
      cursor = cursor.at(each, {box[each].begin, number(0), axis.step});
  }
  return cursor;
}

Indices Task::bind(const Step& step, Value first, Value origin) const {
  Value own = step.lanes > 1 ? lane : number(0);
  if (step.lane_stride > 1)
    own = primitive(Op::shift_right, {own, number(std::countr_zero<unsigned>(step.lane_stride))});
  if (step.lanes * step.lane_stride < schedule.subgroup) own = own & number(step.lanes - 1);
  return {first + own, (first.id == origin.id ? number(0) : first - origin) + own, step};
}

void Task::for_each_part(const Box& whole, const Sizes& sizes,
                         const std::function<void(const Box&)>& visit) const {
  const auto* size = std::ranges::find_if(sizes, [](Size each) { return each > 0; });
  if (size == sizes.end()) return visit(whole);
  const auto axis = static_cast<std::size_t>(size - sizes.begin());
  const Value length = body.argument(*size);
  count_up(whole[axis].begin, whole[axis].end, length, [&](Value begin) {
    Box part = whole;
    part[axis] = {begin, least(begin + length, whole[axis].end), whole[axis].origin};
    Sizes rest = sizes;
    rest[axis] = 0;
    for_each_part(part, rest, visit);
  });
}

void Task::for_each_block(const std::function<void(const Block&)>& visit) const {
  Sizes sizes;
  for (const Axis& axis : schedule.axes) sizes.push_back(axis.block);
  for_each_part(box, sizes, [&](const Box& part) {
    Block block{part};
    const auto require = [](Value& all, Value one) { all = all ? all & one : one; };
    for (const std::size_t axis : schedule.where([](const Axis& each) { return each.block > 0; })) {
      block.box[axis].origin = part[axis].begin;
      require(block.is_first, part[axis].begin == box[axis].begin);
      require(block.is_last, part[axis].end == box[axis].end);
    }
    visit(block);
  });
}

void Task::for_each_tile(std::size_t axis,
                         const std::function<void(const TileStart&)>& visit) const {
  const Range& range = box[axis];
  const Value size = number(schedule.axes[axis].step.size());
  const auto visit_number = [&](Value tile) {
    visit({tile, least(range.begin + tile * size, range.end - size)});
  };
  if (schedule.axes[axis].tiles() == 1) return visit_number(number(0));
  count_up(number(0), quotient(range.end - range.begin + size - number(1), size), 1, visit_number);
}

void Task::for_each_tile(const Cursor& outside, const VisitTile& enter) const {
  const std::vector<std::size_t> axes = schedule.where(&Axis::is_tiled);
  std::vector<TileStart> tiles;
  const std::function<void(Cursor)> descend = [&](Cursor cursor) {
    enter(cursor, tiles);
    if (tiles.size() == axes.size()) return;
    const std::size_t axis = axes[tiles.size()];
    for_each_tile(axis, [&](const TileStart& tile) {
      Indices indices = bind(schedule.axes[axis].step, tile.first, tile.first);
      indices.tile = tile.number;
      tiles.push_back(tile);
      descend(cursor.at(axis, indices));
      tiles.pop_back();
    });
  };
  descend(outside);
}

void Task::for_each_step(const Step& step, const Range& range,
                         const std::function<void(const Indices&)>& visit) const {
  const auto loop = [&](Value from, Value to, std::int64_t fixed_length, const Step& each,
                        bool is_masked) {
    const auto trip = [&](Value first) {
      const Indices indices = bind(each, first, range.origin);
      when(is_masked ? indices.first < to : Value{}, [&] { visit(indices); });
    };
    if (range.fixed_length == 0 || fixed_length > each.size()) {
      count_up(from, to, each.size(), trip);
    } else if (fixed_length > 0) {
      trip(from);
    }
  };
  if (step.size() == 1) return loop(range.begin, range.end, range.fixed_length, step, false);
  const std::int64_t fixed_rest = range.fixed_length % step.size();
  const Value size = number(step.size());
  const Value length =
      range.fixed_length > 0 ? number(range.fixed_length) : range.end - range.begin;
  const Value whole_end = range.begin + quotient(length, size) * size;
  loop(range.begin, whole_end, range.fixed_length - fixed_rest, step, false);
  loop(whole_end, range.end, fixed_rest, {1, step.lanes, step.lane_stride}, step.lanes > 1);
}

State Task::combine(const Reducer& reducer, State state, int lane_bits) const {
  const bool is_whole = lane_bits == schedule.subgroup - 1;
  for (int distance = schedule.subgroup / 2; distance > 0; distance /= 2) {
    if ((lane_bits & distance) == 0) continue;
    State other = state;
    for (Value& part : other) part = builder.add(Op::exchange, part.type(), {part}, distance);
    // Merging rounds differently each way round, so unless the first lane's result serves all,
    // each pair must agree on the order.
    const Value is_lower = is_whole ? Value{} : (lane & number(distance)) == number(0);
    state = is_whole
                ? reducer.merge(state, other)
                : reducer.merge(select(is_lower, state, other), select(is_lower, other, state));
  }
  if (!is_whole || lane_bits == 0) return state;
  for (Value& part : state) part = builder.add(Op::first_lane, part.type(), {part});
  return state;
}

void Task::once(const Cursor& cursor, const std::function<void()>& write) const {
  const int spare = (std::max(schedule.subgroup, 1) - 1) & ~cursor.lane_bits();
  const Value unused = spare == schedule.subgroup - 1 ? lane : lane & number(spare);
  when(spare != 0 ? unused == number(0) : Value{}, write);
}

void Task::when(Value condition, const std::function<void()>& write) const {
  condition ? builder.when(condition, write) : write();
}

}  // namespace onepass::detail::inline ir
