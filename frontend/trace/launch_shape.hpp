#pragma once

#include <onepass/kernel.hpp>

#include "ir/kernel/grid.hpp"

namespace onepass::detail::inline frontend {

/// The grid that `GridFunction::launch` was asked for. Throws for negative or overflowing counts.
Grid grid_for(const std::optional<Dimensions>& blocks, const Dimensions& threads, bool has_warps);

}  // namespace onepass::detail::inline frontend
