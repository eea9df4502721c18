// A plan as the planner writes it. If the graph's sizes are symbols, so are many of its numbers.
#pragma once

#include "ir/planner/plan.hpp"

namespace onepass::detail::inline ir {

using DraftExtent = BasicExtent<Size>;
using DraftBinding = BasicBinding<Size>;
using DraftResult = BasicResult<Size>;
using DraftRegion = BasicRegion<Size>;
using DraftLineAccess = BasicLineAccess<Size>;
using DraftLaunch = BasicLaunch<Size, Cost>;

class BodyCache;

struct DraftPlan : BasicPlan<Size, Cost> {
  /// Set while the plan is being made.
  BodyCache* bodies = nullptr;
  bool describes_loops = false;
};

/// As `plan`, but it does not verify the graph. `bodies` may hold the code of earlier plans.
DraftPlan draft_plan(const Graph& graph, const CostModel& model, BodyCache& bodies,
                     std::vector<FusionGroup>* groups = nullptr);

/// Sets the `starts_as` of a result.
void start_as(DraftLaunch& launch, Id result, Id base);

/// `values` holds those of the symbols, as `SizeTrace::replay` gives them.
Plan resolve(const DraftPlan& draft, std::span<const SizeTrace::Word> values);

}  // namespace onepass::detail::inline ir
