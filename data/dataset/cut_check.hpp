// Finds functions of `map_partitions` whose results would change with the memory budget.
#pragma once

#include "data/dataset/pipeline.hpp"

namespace onepass::detail::inline data::datasets {

inline constexpr std::int64_t cut_check_rows = 1024;

bool has_opaque_step(const Pipeline& pipeline);

/// Runs the steps on the first of the rows, whole and cut in two. Throws `ValueError` if a function
/// keeps the number of rows, but gives other values after the cut.
void check_cuts(const Pipeline& pipeline, const Table& rows);

}  // namespace onepass::detail::inline data::datasets
