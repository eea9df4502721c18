// The planner's reasons for not fusing work into one group. `explain` puts them into words.
#pragma once

#include <cstdint>
#include <onepass/detail/op.hpp>

namespace onepass::detail::inline ir {

enum class Cut : std::uint8_t {
  none,

  // Why a value goes through memory to a later group.
  unfused_target,
  /// The value is a result anyway, and one of its users stores it for the others.
  result,
  /// The value is a result anyway, and no user goes over its elements once each and in order.
  result_read_otherwise,
  /// The value is the table of a `take`, which may pick any element.
  table,
  scan,
  /// The value is read through too many layouts that do not compose.
  too_many_reshapes,
  /// The value has too many operations or inputs for the loop of the reduction or scan that takes
  /// it.
  heavy,
  /// Recomputing the value would cost more than storing it.
  costly,
  /// A copy of the value's code for each use would make too much code.
  copied,
  many_temporaries,
  /// For any of those reasons, but only a strip of it at a time.
  in_strips,
  /// The value is an operand or a result of a recorded function or a loop.
  subgraph,
  /// The value is an operand or the result of a sort.
  sorted,
  /// The value is a write that can be done in place, or the base of one.
  written,
  /// The value comes from an array that is about to be overwritten.
  overwritten,
  /// The value has pieces, and its user reduces, or reads it through a reshape or window.
  pieces_read_otherwise,
  /// The value's pieces would cut its user's loop into too many parts.
  many_pieces,

  // Why a group cannot take on a reduction.
  shared_reduction,
  /// Fusing would skip rows whose `take` indices must be checked.
  checked_rows,
  user_cannot_reduce,
  deep_reductions,
  /// The reduction is read through a window, or a layout that does not compose.
  rearranged_reduction,
  other_rows,
  /// A matrix product, or a nest with a nested reduction, needs its registers and loops to itself.
  tiled,
  long_rows,
  long_columns,

  // Why results that do not depend on each other are in separate groups.
  other_shape,
  other_loops,
};

/// For the operands and results of an op that `is_opaque`.
constexpr Cut cut_around(Op op) { return op == Op::invoke ? Cut::subgraph : Cut::sorted; }

}  // namespace onepass::detail::inline ir
