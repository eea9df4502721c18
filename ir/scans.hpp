// Writes the launches of a pass whose last term is a scan or a rolling window.
#pragma once

#include "ir/plan.hpp"

namespace onepass::detail {

void write_scan(const Pass& pass, const CostModel& model, Plan& plan);

}  // namespace onepass::detail
