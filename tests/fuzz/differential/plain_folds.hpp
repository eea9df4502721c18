// Folds of floats whose partial results may overflow, in plain C++ with room for any exponent.
#pragma once

#include "tolerance.hpp"

namespace onepass::fuzz {

/// Where each result of a sum, mean, product or spread of real floats must lie. Nothing if that
/// would take too long to tell. A sum may add up to `run` terms at a time in their own type.
std::vector<Range> plain_ranges(const Step& step, const Reading& input, Exact run);

/// What adding `run` terms in this type may round away, relative to the sum of their sizes.
Exact run_error(DType type, Exact run);

}  // namespace onepass::fuzz
