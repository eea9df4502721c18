// Writes a task that takes whole rows, and so can go over each several times: a softmax finds the
// maximum, then the sum, and then stores the quotients.
#pragma once

#include "ir/planner/bundles.hpp"
#include "ir/planner/row_loops.hpp"

namespace onepass::detail::inline ir {

void write_whole_rows(const Task& task, const RunsOf& runs, const Bundle& bundle,
                      const CostModel& model);

}  // namespace onepass::detail::inline ir
