// Writes the launch of an elementwise fusion group: a stage for each part, and a body for each
// distinct stage.
#pragma once

#include <functional>

#include "ir/planner/draft_plan.hpp"

namespace onepass::detail::inline ir {

/// `may_overwrite` says whether nothing needs an array afterwards.
void write_stages(const FusionGroup& group, const CostModel& model,
                  const std::function<bool(Id)>& may_overwrite, DraftPlan& plan);

}  // namespace onepass::detail::inline ir
