// Sorting more rows than fit in memory.
#pragma once

#include "data/dataset/run.hpp"

namespace onepass::detail::inline data::datasets {

/// What `Table::sort_by` gives for all the rows, in pieces.
Stream sorted(Run& run, Stream rows, std::vector<std::string> keys, SortOptions options = {});

/// The rows with a column that counts them, by which a later sort restores their order.
Stream numbered(Stream rows, std::string name);

}  // namespace onepass::detail::inline data::datasets
