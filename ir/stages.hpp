// Writes the kernel of one launch: a body for each distinct kind of part, and the argument table.
#pragma once

#include "ir/partition.hpp"
#include "ir/plan.hpp"

namespace onepass::detail {

/// `may_overwrite` says that no later launch needs the expiring inputs.
Launch write_launch(const Graph& graph, const Work& work, const CostModel& model,
                    bool may_overwrite);

}  // namespace onepass::detail
