// The names under which users see what a node or a fusion group does.
#pragma once

#include <string>
#include <string_view>

#include "ir/planner/fusion.hpp"

namespace onepass::detail::inline ir {

/// Such as "mul", "rolling_max" or a function's own name. Empty for what does no work that the user
/// wrote: leaves, views, copies and the checks of a `take`.
std::string operation_name(const Graph& graph, Id node);

/// At most `most` bytes of whole UTF-8 characters, ending in "..." if some are left out.
std::string shortened(std::string text, std::size_t most);

/// Such as "mul, add" or "sum of sub, mul", followed by `suffix`. It has at most 50 bytes.
std::string label_of(const FusionGroup& group, std::string_view suffix);

}  // namespace onepass::detail::inline ir
