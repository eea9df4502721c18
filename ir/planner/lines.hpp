// Describes an elementwise launch line by line, so that the host can tile a sequence of launches in
// time. A *line* is one index of a long outer axis.
#pragma once

#include "ir/planner/draft_plan.hpp"

namespace onepass::detail::inline ir {

/// Sets the launch's `lines` and `line_accesses`, and the lines of its regions, which are the
/// group's boxes and are walked in row-major order. Leaves them if some result has no such lines.
void find_lines(const FusionGroup& group, DraftLaunch& launch);

}  // namespace onepass::detail::inline ir
