// Bringing the rows of each group together.
#pragma once

#include "data/dataset/run.hpp"

namespace onepass::detail::inline data::datasets {

/// Sorts the rows by their keys, and hands them to `visit` in that order. Each spill holds either
/// one table of whole groups, or one group in several tables. There is at least one.
void for_whole_groups(Run& run, Stream rows, const std::vector<std::string>& keys,
                      FunctionRef<void(const std::shared_ptr<const Spill>&)> visit);

}  // namespace onepass::detail::inline data::datasets
