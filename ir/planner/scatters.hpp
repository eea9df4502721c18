// Writes the launch of a `put` or `add_at` with many indices. Two of those may name the same
// element, so each thread goes through all of them in order, and threads differ only along the
// other axes.
#pragma once

#include "ir/planner/draft_plan.hpp"

namespace onepass::detail::inline ir {

/// The result takes over the memory of its base if `may_overwrite` says so.
void write_scatter(const FusionGroup& group, const CostModel& model, bool may_overwrite,
                   DraftPlan& plan);

}  // namespace onepass::detail::inline ir
