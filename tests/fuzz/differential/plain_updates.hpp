// Kernels whose threads update the same elements, in plain C++ and one thread after another.
#pragma once

#include "execute.hpp"

namespace onepass::fuzz {

/// What a `tally` gives. Throws `Invalid` if the order of its threads could matter.
Reading plain_tally(const Step& step, const Reading& line, const Reading& bins);

}  // namespace onepass::fuzz
