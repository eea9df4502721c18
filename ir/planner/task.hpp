// One thread's task in a schedule, and the loops over it.
#pragma once

#include <functional>

#include "ir/planner/cursor.hpp"
#include "ir/planner/reducers.hpp"

namespace onepass::detail::inline ir {

/// Indices of one axis.
struct Range {
  Value begin;
  Value end;
  /// The start of the register tile or cache block that it lies in.
  Value origin;
  /// Its length if that is part of the code, and otherwise 0.
  std::int64_t fixed_length = 0;
};

/// A range for each axis of the schedule.
using Box = std::vector<Range>;

/// A cache block. Without blocks, the whole task is one, and the conditions are null.
struct Block {
  Box box;
  Value is_first{};
  Value is_last{};
};

/// A register tile along one axis.
struct TileStart {
  Value number;
  Value first;
};

class Task {
 public:
  /// `position` numbers the task, if the launch's index is not to.
  Task(BodyWriter& body, const Nest& nest, const Schedule& schedule, Value position = {});

  BodyWriter& body;
  Builder& builder;
  const Nest& nest;
  const Schedule& schedule;
  /// The thread's place in its subgroup, the number of the task's piece, and what the task covers.
  Value lane;
  Value piece;
  Box box;

  [[nodiscard]] Value number(std::int64_t value) const { return builder.constant(value); }

  /// A cursor in which the axes without loops are bound: those that are unrolled, and the parallel
  /// ones of which the task has one index.
  [[nodiscard]] Cursor start(const std::set<Id>& terms, std::uint16_t prefetch) const;
  [[nodiscard]] Indices bind(const Step& step, Value first, Value origin) const;

  /// Cuts a box by `sizes`, in which 0 leaves an axis whole.
  void for_each_part(const Box& whole, const Sizes& sizes,
                     const std::function<void(const Box&)>& visit) const;
  void for_each_block(const std::function<void(const Block&)>& visit) const;
  void for_each_tile(std::size_t axis, const std::function<void(const TileStart&)>& visit) const;
  /// Visits the register tiles of all axes, with a `TileStart` for each tiled axis. `enter` is
  /// called before the loop of each axis, and once inside them all.
  using VisitTile = std::function<void(Cursor&, std::span<const TileStart>)>;
  void for_each_tile(const Cursor& outside, const VisitTile& enter) const;
  /// Goes over a range in whole steps, and then over the rest with lanes masked.
  void for_each_step(const Step& step, const Range& range,
                     const std::function<void(const Indices&)>& visit) const;

  /// Merges the states of the lanes that differ in `lane_bits`, so that each has the result.
  [[nodiscard]] State combine(const Reducer& reducer, State state, int lane_bits) const;
  /// Of the threads that have the same indices in the cursor, only one runs `write`.
  void once(const Cursor& cursor, const std::function<void()>& write) const;
  /// Runs `write` if the condition holds, or is null.
  void when(Value condition, const std::function<void()>& write) const;

 private:
  void place(std::span<const std::size_t> axes, Value position);
};

/// Adds a launch that runs every task of the schedule. `write` gives each of its stages a body.
void write_nest(const Nest& nest, const Schedule& schedule, const CostModel& model, Id stages,
                DraftPlan& plan, const std::function<void(const Task&, Id stage)>& write);

}  // namespace onepass::detail::inline ir
