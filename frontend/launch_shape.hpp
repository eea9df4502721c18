#pragma once

#include <onepass/kernel.hpp>

#include "ir/grid.hpp"

namespace onepass::detail {

/// The grid that `GridFunction::launch` was asked for. Throws for negative or overflowing counts.
Grid grid_for(const std::optional<Dimensions>& blocks, const Dimensions& threads);

}  // namespace onepass::detail
