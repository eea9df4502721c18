// `put` and `add_at` with many indices on a GPU, where a thread takes each element.
#pragma once

#include "ir/planner/draft_plan.hpp"

namespace onepass::detail::inline ir {

/// Whether one thread that takes the indices in order would be slower.
bool needs_atomics(const FusionGroup& group, const CostModel& model);

/// Adds up to three launches. Only the last writes to the result, which must start as its base.
void write_atomic_scatter(const FusionGroup& group, const CostModel& model, DraftPlan& plan);

}  // namespace onepass::detail::inline ir
