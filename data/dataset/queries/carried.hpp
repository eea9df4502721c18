// Adding a column whose values depend on the rows of other tables of a stream.
#pragma once

#include "data/dataset/queries/calls.hpp"

namespace onepass::detail::inline data::datasets {

Stream with_scan(Stream rows, std::string name, Call call);
Stream with_window(Stream rows, std::string name, Call call);

/// Adds the column `name` of `values`, which has as many rows in all, but may be cut elsewhere.
Stream with_values(Stream rows, std::string name, Stream values);

}  // namespace onepass::detail::inline data::datasets
