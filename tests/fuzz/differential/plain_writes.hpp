// Rolls, pads, scatters and indices from arrays, in plain C++.
#pragma once

#include "program.hpp"

namespace onepass::fuzz {

/// Throws `Invalid` unless it is an integer with no axes.
Exact position_of(const Array<>& array);
/// Of a scatter, or of an `index` or `assign` with positions.
bool has_good_indices(const Step& step, const std::vector<Array<>>& arrays);

/// With the positions in their places.
test::Picks plain_picks(const Step& step, const std::vector<test::Twin>& in);
/// After a roll or a pad.
test::Twin plain_moved(const Step& step, const test::Twin& x);
test::Twin plain_scattered(const Step& step, const std::vector<test::Twin>& in);

}  // namespace onepass::fuzz
