// The step of a plan that sorts rows, or selects from them by rank.
#pragma once

#include "ir/planner/draft_plan.hpp"

namespace onepass::detail::inline ir {

/// Adds the launch of a group whose last term `is_sort`.
void write_sort(const FusionGroup& group, const CostModel& model, DraftPlan& plan);

}  // namespace onepass::detail::inline ir
