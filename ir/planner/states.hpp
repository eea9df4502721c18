// Where the states of folds wait: from one cache block to the next, and from pieces to their merge.
#pragma once

#include "ir/planner/task.hpp"

namespace onepass::detail::inline ir {

State load_state(std::span<const Value> memories, Value cell);
void store_state(const State& state, std::span<const Value> memories, Value cell);

/// The states of one fold for the unrolled copies of a register tile, numbered in their order.
class TileStates {
 public:
  /// In variables, which start as the identity.
  TileStates(const Task& task, const Reducer& reducer, std::size_t copies);
  /// In scratch memory, for every register tile of the task if it has blocks.
  static TileStates spilled(const Task& task, const Reducer& reducer);
  static Size spilled_cells(const Schedule& schedule) {
    return (schedule.has_blocks() ? schedule.tiles() : 1) * schedule.copies() * schedule.subgroup;
  }

  /// Turns to the states of a register tile. If they are spilled, its first block resets them.
  void enter(const Block& block, std::span<const TileStart> tiles);

  [[nodiscard]] State read(std::size_t copy) const;
  /// Only for spilled states.
  [[nodiscard]] State read(Value copy) const { return load_state(memories_, cell(copy)); }
  void write(std::size_t copy, const State& state) const;

 private:
  [[nodiscard]] Value cell(Value copy) const;

  const Task* task_;
  State identity_;
  std::int64_t copies_;
  std::vector<Accumulator> variables_;
  std::vector<Value> memories_;
  Value first_cell_;
};

/// Arrays for the parts of one state, with a cell for each piece of each row.
class StateArrays {
 public:
  StateArrays(const Reducer& reducer, Size cells, DraftPlan& plan);

  [[nodiscard]] std::vector<Value> to_write(BodyWriter& body) const;
  [[nodiscard]] std::vector<Value> to_read(BodyWriter& body) const;
  [[nodiscard]] const std::vector<DType>& types() const { return types_; }

 private:
  Id first_;
  Size cells_;
  std::vector<DType> types_;
};

/// The cell of `StateArrays` for a piece of the cursor's row.
Value piece_cell(const Task& task, const Cursor& cursor, Value piece, Cursor::Copy copy = 0);

/// The merged states of the row's pieces before number `count`, which the lanes of `step` share.
State merge_pieces(const Task& task, const Cursor& cursor, const Reducer& reducer,
                   std::span<const Value> memories, const Step& step, Value count);

}  // namespace onepass::detail::inline ir
