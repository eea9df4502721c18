// Writes the launches of a group whose last term is a scan or a rolling window.
#pragma once

#include "ir/planner/draft_plan.hpp"

namespace onepass::detail::inline ir {

void write_scan(const FusionGroup& group, const CostModel& model, DraftPlan& plan);

}  // namespace onepass::detail::inline ir
