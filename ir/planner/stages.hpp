// Writes the launch of an elementwise fusion group: a stage for each part, and a body for each
// distinct stage.
#pragma once

#include "ir/planner/plan.hpp"

namespace onepass::detail::inline ir {

/// `may_overwrite` says that nothing needs the expiring inputs afterwards.
void write_stages(const FusionGroup& group, const CostModel& model, bool may_overwrite, Plan& plan);

}  // namespace onepass::detail::inline ir
