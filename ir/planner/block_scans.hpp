// Scans and rolling windows on a GPU, in one trip through memory.
#pragma once

#include "ir/planner/reducers.hpp"
#include "ir/planner/task.hpp"

namespace onepass::detail::inline ir {

/// Adds the one launch. False if a window is too long for a tile.
bool try_block_scan(const Nest& nest, const Reducer& reducer, const CostModel& model,
                    DraftPlan& plan);

}  // namespace onepass::detail::inline ir
