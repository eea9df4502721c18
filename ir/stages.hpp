// Writes the launch of an elementwise pass: a body for each distinct kind of part.
#pragma once

#include "ir/plan.hpp"

namespace onepass::detail {

/// `may_overwrite` says that nothing needs the expiring inputs afterwards.
void write_stages(const Pass& pass, const CostModel& model, bool may_overwrite, Plan& plan);

}  // namespace onepass::detail
