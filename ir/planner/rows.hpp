// What reductions and scans share: a thread's place in a schedule, and its loops.
#pragma once

#include <functional>

#include "ir/planner/body_writer.hpp"
#include "ir/planner/reducers.hpp"

namespace onepass::detail::inline ir {

/// A group's axes, parted into those that tell rows apart and those along a row.
class RowSpace {
 public:
  RowSpace(const FusionGroup& group, const CostModel& model, RowWork::Kind kind);

  [[nodiscard]] const RowWork& work() const { return work_; }
  [[nodiscard]] const IndexSpace& along() const { return along_; }
  /// Subgroups are numbered through, so they need no width.
  [[nodiscard]] const IndexSpace& across(const Schedule& schedule) const {
    return schedule.subgroup == 0 ? across_ : across_flat_;
  }
  /// The work of folding what each row's pieces have come to.
  [[nodiscard]] RowWork merging(std::int64_t pieces) const;
  /// The strides of the array whose order it follows.
  [[nodiscard]] const Shape& largest() const { return largest_; }

  /// `cost` is that of one element.
  void set_extent(Launch& launch, const Schedule& schedule, std::int64_t cost) const;

 private:
  RowSpace(const FusionGroup& group, const CostModel& model, RowWork::Kind kind,
           std::span<const Id> arrays);

  IndexSpace across_;
  IndexSpace across_flat_;
  IndexSpace along_;
  Shape largest_;
  RowWork work_;
};

/// One thread's row and piece, and its loops over them.
class RowThread {
 public:
  RowThread(BodyWriter& body, const RowSpace& space, const Schedule& schedule);

  BodyWriter& body;
  const RowSpace& space;
  const Schedule& schedule;
  Value lane;
  Value piece;
  /// The part of each line that the piece, or this chunk of it, covers.
  Value begin;
  Value end;

  Value row() { return across_->flat(); }
  /// For a subgroup that takes several rows.
  void move_to(Value row);
  Value row_start(Id term);
  /// Where the state of a piece of this row lies, in an array of them all.
  Value cell(Value of_piece);

  void for_each_line(const std::function<void(Value line)>& visit);
  /// Shares the columns from `from` to `to` out among the subgroup. `visit` gets a few at a time,
  /// and whether it is time to renormalise the reducers that drift.
  void for_each_column(Value from, Value to, int unroll,
                       const std::function<void(std::span<const Value>, Value is_due)>& visit);

  /// The state of the whole subgroup, in each of its threads.
  State combine(const Reducer& reducer, State state);
  /// The states of the pieces before number `count`, merged.
  State merge_pieces(const Reducer& reducer, std::span<const Value> memories, Value count);
  /// What a chunk starts with: `first`, or what the chunk before has left in `memories`.
  State resume(const State& first, std::span<const Value> memories);
  void save(const State& state, std::span<const Value> memories);
  /// Only one thread of a subgroup runs `write`.
  void once(const std::function<void()>& write);

 private:
  std::unique_ptr<IndexSpace::Indexer> across_;
  Value first_line_;
  Value end_line_;
};

State load_state(std::span<const Value> memories, Value cell);

/// Arrays for the parts of one state, with a cell for each piece of each row.
struct StateArrays {
  StateArrays(const Reducer& reducer, std::int64_t cells, Plan& plan);

  [[nodiscard]] std::vector<Value> to_write(BodyWriter& body) const;
  [[nodiscard]] std::vector<Value> to_read(BodyWriter& body) const;

  Id first;
  std::int64_t cells;
  std::vector<DType> types;
};

}  // namespace onepass::detail::inline ir
