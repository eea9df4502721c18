// Writes the launch of an elementwise group: a body for each distinct kind of part.
#pragma once

#include "ir/planner/plan.hpp"

namespace onepass::detail::inline ir {

/// `may_overwrite` says that nothing needs the expiring inputs afterwards.
void write_stages(const FusionGroup& group, const CostModel& model, bool may_overwrite, Plan& plan);

}  // namespace onepass::detail::inline ir
