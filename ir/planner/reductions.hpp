// Writes the launches of a group that has reductions: one, or if its rows are cut into pieces, one
// for the pieces and one that merges them.
#pragma once

#include "ir/planner/draft_plan.hpp"

namespace onepass::detail::inline ir {

void write_reductions(const FusionGroup& group, const CostModel& model, DraftPlan& plan);

}  // namespace onepass::detail::inline ir
