// Running the user's functions on a partition.
#pragma once

#include "data/dataset/recipe.hpp"

namespace onepass::detail::inline data::datasets {

/// Each recipe's result. With `stops_when_empty`, a table without rows goes no further.
std::vector<Table> apply_steps(std::span<const Recipe> recipes, const Table& rows,
                               bool stops_when_empty);

/// The bytes of all new columns for each byte of `rows`, as a trial on the first few shows.
double growth_of(std::span<const Recipe> recipes, const Table& rows);

}  // namespace onepass::detail::inline data::datasets
