// A loop whose body is elementwise needs no launch for each trip: every element runs its own loop,
// with its state in registers.
#pragma once

#include <optional>

#include "frontend/program/recording.hpp"

namespace onepass::detail::inline frontend {

/// Like `invoke`, but as calls of one scalar function. Empty if the loop is not of that kind.
std::optional<Nodes> try_register_loop(const Recorded& recorded, const Nodes& operands);

}  // namespace onepass::detail::inline frontend
