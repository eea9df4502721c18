// Register tiles for nests that are bound by arithmetic. An operand that does not vary along an
// axis is reused along it: from a register within a tile, and from a pack from tile to tile.
#pragma once

#include "ir/planner/scheduler.hpp"

namespace onepass::detail::inline ir {

inline constexpr std::size_t no_axis = SIZE_MAX;

/// The two axes of a register tile. Neighbouring lanes go along the first.
struct TileShape {
  std::size_t across;
  Step across_step{};
  std::size_t down = no_axis;
  Step down_step{};
};

/// One trip of the innermost loop, in vector operations and registers.
struct TileWork {
  Cost operations = 0;
  Cost loads = 0;
  Cost states = 0;
  /// The operands that stay in registers while the others pass by.
  Cost held = 0;
  /// The cost of all copies of the code.
  Cost code = 0;
};

/// What a nest would do with each shape of tile. Its *hot* axes are those of its innermost loops.
class TileModel {
 public:
  TileModel(const Nest& nest, const CostModel& model);

  /// The schedule without a tile, but with the short axes unrolled.
  [[nodiscard]] const Schedule& base() const { return base_; }
  [[nodiscard]] Size extent(std::size_t axis) const {
    return axis != no_axis ? base_.axes[axis].extent : 1;
  }
  /// The folded and nested axes that have loops.
  [[nodiscard]] AxisSet looped() const { return looped_; }
  [[nodiscard]] AxisSet hot() const { return hot_; }
  [[nodiscard]] bool is_hot_nested() const { return hot_ != looped_; }
  /// The steps of the innermost loop for each element of a row.
  [[nodiscard]] Size nested_length() const { return is_hot_nested() ? nest_.count(hot_) : 1; }
  [[nodiscard]] bool is_hot(Id term) const { return hot_ == 0 || (steps_along(term) & hot_) != 0; }
  [[nodiscard]] bool varies_along(Id term, std::size_t axis) const {
    return axis != no_axis && (nest_.varies(term) & base_.axes[axis].covers) != 0;
  }

  /// The pairs of axes that a tile could have, without their steps.
  [[nodiscard]] std::vector<TileShape> shapes() const;
  /// The terms of the loop over a row, down to the tile's operands.
  [[nodiscard]] std::vector<Id> terms(const TileShape& tile) const;
  /// The terms that the tile takes as they are, from memory or a pack, and that change along a row.
  [[nodiscard]] std::vector<Id> operands(const TileShape& tile) const;
  /// The term's stride along the axis, if it is an array or a view of one.
  [[nodiscard]] std::optional<Size> stride_of(Id term, std::size_t axis) const;
  /// The operations that each vector of results takes to store.
  [[nodiscard]] Cost store_cost(const TileShape& tile) const;
  /// The tile's unrolled copies that differ along these axes.
  [[nodiscard]] Cost copies(AxisSet axes, const TileShape& tile) const;
  [[nodiscard]] TileWork work_of(const TileShape& tile, std::span<const Id> terms) const;

  /// A schedule with one such tile in each task, and at most `most_pieces` of each row. The tile's
  /// axes become the innermost parallel ones, and it gets their new positions.
  [[nodiscard]] Schedule with_tile(TileShape& tile, Size most_pieces);

 private:
  /// The axes along which the term has a step of its own.
  [[nodiscard]] AxisSet steps_along(Id term) const {
    return nest_.varies(term) | nest_.group.terms[term].folded;
  }
  [[nodiscard]] bool is_operand(Id term, const TileShape& tile) const;
  [[nodiscard]] bool is_hoisted(Id term) const;
  [[nodiscard]] Cost shuffle_cost(Id array, const TileShape& tile) const;
  [[nodiscard]] int state_bytes(Id reduction) const;
  void add_operand(TileWork& work, Id term, const TileShape& tile) const;

  const Nest& nest_;
  const Graph& graph_;
  const CostModel& model_;
  Schedule base_;
  AxisSet looped_ = 0;
  AxisSet hot_ = 0;
  /// The terms that the loop over a row reduces or stores.
  std::vector<Id> roots_;
};

}  // namespace onepass::detail::inline ir
