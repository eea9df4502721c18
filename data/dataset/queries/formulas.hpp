// Formulas over all rows of a pipeline.
#pragma once

#include "data/dataset/run.hpp"
#include "data/formula/evaluate.hpp"

namespace onepass::detail::inline data::datasets {

/// Throws `KeyError` if the formula names a column that the input is known to lack.
void require_names(const Pipeline& input, std::string_view operation,
                   const formula::Formula& formula);

Pipeline with_formula(const Pipeline& input, const std::string& name,
                      const formula::Formula& formula);
Pipeline filtered(const Pipeline& input, const formula::Formula& formula);

/// With the column `name` that `compute` gives for all rows, in an earlier pass.
Pipeline with_computed(const Pipeline& input, const std::string& name,
                       std::function<Stream(Run&)> compute);

}  // namespace onepass::detail::inline data::datasets
