#include "ir/planner/states.hpp"

namespace onepass::detail::inline ir {

State load_state(std::span<const Value> memories, Value cell) {
  State state;
  for (const Value memory : memories)
    state.push_back(cell.builder->add(Op::load, memory.type(), {memory, cell}));
  return state;
}

void store_state(const State& state, std::span<const Value> memories, Value cell) {
  for (std::size_t i = 0; i < state.size(); ++i)
    cell.builder->statement(Op::store, {memories[i], cell, state[i]});
}

TileStates::TileStates(const Task& task, const Reducer& reducer, std::size_t copies)
    : task_(&task),
      identity_(reducer.identity(task.builder)),
      copies_(static_cast<std::int64_t>(copies)) {
  for (std::size_t copy = 0; copy < copies; ++copy) variables_.emplace_back(identity_);
}

TileStates TileStates::spilled(const Task& task, const Reducer& reducer) {
  TileStates states(task, reducer, 0);
  states.copies_ = task.schedule.copies();
  for (const Value part : states.identity_)
    states.memories_.push_back(
        task.body.reserve_scratch(part.type(), spilled_cells(task.schedule)));
  return states;
}

void TileStates::enter(const Block& block, std::span<const TileStart> tiles) {
  if (memories_.empty()) return;
  const Schedule& schedule = task_->schedule;
  Value tile = task_->number(0);
  const std::vector<std::size_t> axes = schedule.where(&Axis::is_tiled);
  for (std::size_t i = 0; i < axes.size() && schedule.has_blocks(); ++i)
    tile = tile * task_->body.argument(schedule.axes[axes[i]].tiles()) + tiles[i].number;
  first_cell_ = tile * task_->number(copies_ * schedule.subgroup) + task_->lane;
  task_->when(block.is_first, [&] {
    for (std::int64_t copy = 0; copy < copies_; ++copy) write(copy, identity_);
  });
}

Value TileStates::cell(Value copy) const {
  return first_cell_ + copy * task_->number(task_->schedule.subgroup);
}

State TileStates::read(std::size_t copy) const {
  if (memories_.empty()) return variables_[copy].read();
  return read(task_->number(static_cast<std::int64_t>(copy)));
}

void TileStates::write(std::size_t copy, const State& state) const {
  if (memories_.empty()) return variables_[copy].assign(state);
  store_state(state, memories_, cell(task_->number(static_cast<std::int64_t>(copy))));
}

StateArrays::StateArrays(const Reducer& reducer, Size cells, DraftPlan& plan)
    : first_(plan.array_count), cells_(cells) {
  Builder builder;
  for (const Value part : reducer.identity(builder)) types_.push_back(part.type());
  plan.array_count += static_cast<Id>(types_.size());
}

std::vector<Value> StateArrays::to_write(BodyWriter& body) const {
  std::vector<Value> memories;
  memories.reserve(types_.size());
  for (Id i = 0; i < types_.size(); ++i)
    memories.push_back(body.result(first_ + i, types_[i], cells_ * size_of(types_[i])));
  return memories;
}

std::vector<Value> StateArrays::to_read(BodyWriter& body) const {
  std::vector<Value> memories;
  memories.reserve(types_.size());
  for (Id i = 0; i < types_.size(); ++i) memories.push_back(body.input(first_ + i, types_[i]));
  return memories;
}

Value piece_cell(const Task& task, const Cursor& cursor, Value piece, Cursor::Copy copy) {
  if (task.nest.parallel == 0) return piece;
  return piece * task.body.argument(task.nest.count(task.nest.parallel), no_id) +
         cursor.position(task.nest.cells(), no_id, copy);
}

State merge_pieces(const Task& task, const Cursor& cursor, const Reducer& reducer,
                   std::span<const Value> memories, const Step& step, Value count) {
  const Accumulator total(reducer.identity(task.builder));
  const Value zero = task.number(0);
  // Computed here, so that the loop finds the row's part of the cell ready.
  piece_cell(task, cursor, zero);
  task.for_each_step(step, {zero, count, zero}, [&](const Indices& pieces) {
    std::vector<State> states;
    for (int copy = 0; copy < pieces.step.unroll; ++copy) {
      const Value piece = pieces.first + task.number(std::int64_t{copy} * step.lanes);
      states.push_back(load_state(memories, piece_cell(task, cursor, piece)));
    }
    for (const State& state : states) total.assign(reducer.merge(total.read(), state));
  });
  return task.combine(reducer, total.read(), step.lane_bits());
}

}  // namespace onepass::detail::inline ir
