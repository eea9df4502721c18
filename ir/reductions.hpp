// Writes the launches of a pass that has reductions: one, or if its rows are cut into pieces, one
// for the pieces and one that merges them.
#pragma once

#include "ir/plan.hpp"

namespace onepass::detail {

void write_reductions(const Pass& pass, const CostModel& model, Plan& plan);

}  // namespace onepass::detail
