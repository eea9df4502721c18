// Folds of floats whose partial results may overflow, in plain C++ with room for any exponent.
#pragma once

#include "tolerance.hpp"

namespace onepass::fuzz {

/// Where each result of a sum, mean, product or spread of real floats must lie. Nothing if that
/// would take too long to tell.
std::vector<Range> plain_ranges(const Step& step, const Reading& input);

}  // namespace onepass::fuzz
