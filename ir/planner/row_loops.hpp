// Writes the loops that reduce: one over a row, and inside it those of the nested reductions.
#pragma once

#include "ir/planner/runs.hpp"
#include "ir/planner/states.hpp"

namespace onepass::detail::inline ir {

/// By reduction.
using RunsOf = std::map<Id, Runs>;

/// What one loop does with each element.
struct RowLoop {
  /// A value that waits in scratch memory from one loop over a row until a later one.
  struct Kept {
    Id term;
    Value memory;
    /// The cell of an element, given a cursor and a copy.
    std::function<Value(const Cursor&, Cursor::Copy)> cell;
    /// Whether this loop writes it. Otherwise it reads it.
    bool is_written;
  };

  /// The place around the loop. It learns the values that the loop does not change.
  Cursor* cursor;
  std::map<Id, TileStates*> reductions{};
  /// By term: the memory to write it to.
  std::map<Id, Value> stores{};
  std::vector<Kept> kept{};
};

class RowLoopWriter {
 public:
  RowLoopWriter(const Task& task, const RunsOf& runs)
      : task_(task), nest_(task.nest), runs_(runs) {}

  /// Writes the loops as one, over the box's part of these axes.
  void write(std::span<const RowLoop> loops, AxisSet axes, const Box& box) const;
  /// Writes the nested reductions that the terms need, and that can be done at the cursor.
  void prepare(Cursor& cursor, std::span<const Id> terms) const;
  /// The state of the whole subgroup, given that of each lane.
  [[nodiscard]] State combine(Id reduction, const State& state) const;
  /// Defines a reduction's value at the cursor.
  void finish(Cursor& cursor, Id reduction, Cursor::Copy copy, const State& state) const;
  /// Computes all copies of a term, and stores them at the positions that `place` gives.
  void store(Cursor& cursor, Id term, AxisSet varies, Value memory,
             const std::function<Value(Cursor::Copy)>& place) const;
  /// Computes a stored term, with the nested reductions that it needs, and writes it to its array.
  void store_result(Cursor& cursor, Id term, Value memory) const;

 private:
  /// By reduction and copy: the state of a run.
  using Accumulators = std::map<std::pair<Id, Cursor::Copy>, Accumulator>;

  [[nodiscard]] std::vector<Id> roots(const RowLoop& loop) const;
  [[nodiscard]] Sizes run_sizes(std::span<const RowLoop> loops, AxisSet axes) const;
  void hoist(Cursor& cursor, const RowLoop& loop) const;
  void step(Cursor& cursor, const RowLoop& loop, const Accumulators& accumulators) const;

  const Task& task_;
  const Nest& nest_;
  const RunsOf& runs_;
};

}  // namespace onepass::detail::inline ir
