// How a loop nest is walked, as plain data. Each axis is split up to four times, and the loops
// stand in this order:
//
//   for each task, on its own subgroup:      every axis, by `task`
//     for each cache block:                  folded axes, by `block`
//       for each register tile:              parallel axes, by `step`; packs are filled here
//         for each step along the row:       folded axes, by `step`
//           for each step of a nested axis:  by `step`
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/planner/nest.hpp"

namespace onepass::detail::inline ir {

/// What one trip of a loop covers: `unroll` copies of the body, each on `lanes` neighbouring
/// indices.
struct Step {
  int unroll = 1;
  int lanes = 1;
  /// How far apart those lanes are in the subgroup. Another axis has the lanes between.
  int lane_stride = 1;

  [[nodiscard]] std::int64_t size() const { return std::int64_t{unroll} * lanes; }
  /// The bits of a thread's lane number that this step uses.
  [[nodiscard]] int lane_bits() const { return (lanes - 1) * lane_stride; }
};

/// Axes of the group that are walked with one index.
struct Axis {
  enum class Kind : std::uint8_t { parallel, folded, nested };

  /// Axes that every array holds as one. `last` is the innermost of them.
  struct Dimension {
    std::size_t last;
    Size extent;
  };

  Kind kind = Kind::parallel;
  /// With several, an array that does not hold them as one costs divisions.
  std::vector<Dimension> dimensions{};
  AxisSet covers = 0;
  Size extent = 1;

  /// The indices of one task. The tasks of a folded axis are *pieces*, which a second launch
  /// merges.
  Size task = 1;
  /// Unless 0, the indices of one cache block.
  Size block = 0;
  /// On a parallel axis, the last step moves back to overlap the one before, and so needs no mask.
  Step step{};

  /// Null if the array does not hold the dimensions as one.
  [[nodiscard]] std::optional<Size> stride_in(const Sizes& strides) const;
  /// Whether it has no loop, only copies of the body.
  [[nodiscard]] bool is_unrolled() const { return step.unroll > 1 && step.unroll == extent; }
  void unroll_fully();
  [[nodiscard]] bool is_tiled() const {
    return kind == Kind::parallel && task > 1 && !is_unrolled();
  }
  [[nodiscard]] Size tasks() const { return ceil_divide(extent, task); }
  /// The register tiles of one task.
  [[nodiscard]] Size tiles() const { return ceil_divide(task, step.size()); }
  /// The indices that the steps of its innermost loop go over.
  [[nodiscard]] Size span() const {
    return kind == Kind::parallel ? Size(step.size()) : block > 0 ? block : task;
  }
};

/// A term that is computed into scratch memory, and read from there by the loops that reuse it.
struct Pack {
  struct Loop {
    std::size_t axis;
    Step step;
  };

  Id term;
  /// How many of the loops over register tiles lie around the code that fills it.
  std::size_t level = 0;
  /// The loops that fill it, from the outermost.
  std::vector<Loop> loops{};
  /// The axis along which neighbours lie side by side in it, and the spare elements after them.
  std::size_t dense_axis = 0;
  Size padding = 0;
};

struct Schedule {
  /// The parallel ones first, then the folded, then the nested; each kind from the outermost.
  std::vector<Axis> axes{};
  /// A pack reads the earlier ones of its level.
  std::vector<Pack> packs{};
  /// How many threads share a task. With 0 each has its own, and neighbouring threads take
  /// neighbouring indices of the last parallel axis that is not unrolled.
  int subgroup = 0;
  /// So many subgroups, with neighbouring tasks, are the launch's width. Neighbouring threads then
  /// belong to neighbouring subgroups.
  Size coalesced_tasks = 1;
  /// Whether the states of the rows lie in scratch memory, and are finished one by one from there.
  bool spills_states = false;
  /// Whether the successive loops over a row run as one, each on an earlier row than the one
  /// before.
  bool is_pipelined = false;
  /// Whether the one folded axis counts the pieces that an earlier launch has left.
  bool merges = false;
  /// Flags for the buffers that are read.
  std::uint16_t prefetch = 0;
  /// Of one element of a row.
  Cost cost = 1;

  /// Positions in `axes`.
  [[nodiscard]] std::vector<std::size_t> where(const std::function<bool(const Axis&)>& holds) const;
  /// The axes among `covered` that have a loop.
  [[nodiscard]] std::vector<std::size_t> loops_over(AxisSet covered) const;
  [[nodiscard]] Size pieces() const;
  [[nodiscard]] bool has_blocks() const;
  /// The register tiles of one task.
  [[nodiscard]] Size tiles() const;
  /// The unrolled copies of one register tile.
  [[nodiscard]] std::int64_t copies() const;
};

/// The schedule that all others start from: a thread for each row, which it takes in order. Axes
/// are merged wherever every array allows it.
Schedule plain_schedule(const Nest& nest);

/// Replaces the axes from `first` to before `last` by one.
void fuse_axes(Schedule& schedule, std::size_t first, std::size_t last);

/// Cuts a box of these extents into equal boxes of at most `most` elements, which are as wide as
/// can be, and gives their extents.
Sizes fit_box(const Sizes& extents, Size most);

/// Throws an internal error that shows the schedule if it is not legal for the nest.
void verify(const Nest& nest, const Schedule& schedule);

/// The loops, one on each line.
std::string to_string(const Nest& nest, const Schedule& schedule);

}  // namespace onepass::detail::inline ir
