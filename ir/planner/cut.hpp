// The planner's reasons for ending one group and beginning another. `explain` puts them into words.
#pragma once

#include <cstdint>

namespace onepass::detail::inline ir {

enum class Cut : std::uint8_t {
  none,

  // Why a value goes through memory to a later group.
  unfused_target,
  /// It is wanted in memory anyway, and one of its users stores it for the others.
  result,
  /// The same, but no user visits its elements once each and in order.
  result_read_otherwise,
  table,
  scan,
  tangled,
  heavy,
  costly,
  copied,
  many_temporaries,

  // Why a group cannot take on a reduction.
  shared_reduction,
  checked_rows,
  user_cannot_reduce,
  deep_reductions,
  rearranged_reduction,
  other_rows,
  long_rows,
  long_columns,

  // Why results that do not depend on each other are apart.
  other_shape,
  other_loops,
};

}  // namespace onepass::detail::inline ir
