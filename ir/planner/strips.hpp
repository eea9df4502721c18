// Runs neighbouring fusion groups strip by strip, so that what they hand each other stays in cache.
// A strip is a few indices of the outermost axis. Where a group reads the lines around its own, as
// a filter does, the groups before it compute that halo again for each strip.
#pragma once

#include <map>

#include "ir/planner/draft_plan.hpp"

namespace onepass::detail::inline ir {

struct StrippedGroups {
  /// The position of the first among the fusion's groups.
  std::size_t first = 0;
  /// As they are for the first strip. Their temporaries hold one strip.
  std::vector<FusionGroup> groups;
  /// The lines of the last group, in one strip and in all.
  Size lines = 0;
  Size all_lines = 0;
};

/// The longest sequences of groups that gain from strips, in order. It sets their temporaries'
/// `cut`.
std::vector<StrippedGroups> find_strips(const Graph& graph, Fusion& fusion, const CostModel& model);

/// Says how the arguments of the group's launches move from strip to strip. `temporaries` holds the
/// results of the groups before it, and gains its own unless it `is_last`.
void bind_to_strips(const FusionGroup& group, bool is_last, std::span<DraftLaunch> launches,
                    std::map<Id, Size>& temporaries);

}  // namespace onepass::detail::inline ir
