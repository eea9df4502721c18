// Steps that choose columns.
#pragma once

#include "data/dataset/pipeline.hpp"

namespace onepass::detail::inline data::datasets {

/// Without these columns, which the input has.
Pipeline dropping(const Pipeline& input, const std::vector<std::string>& names);

}  // namespace onepass::detail::inline data::datasets
