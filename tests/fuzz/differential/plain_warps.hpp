// What the threads of a warp or a block compute together, in plain C++.
#pragma once

#include <optional>

#include "plain_number.hpp"

namespace onepass::fuzz {

/// A value for each lane that takes part.
using WarpValues = std::array<std::optional<Number>, 32>;

/// What each lane of these warps gets. They are all those of a block if the op is a block's.
/// `lanes` has the second operand of a shuffle.
std::vector<WarpValues> plain_collective(Collective what, const std::vector<WarpValues>& values,
                                         const std::vector<WarpValues>& lanes);

}  // namespace onepass::fuzz
