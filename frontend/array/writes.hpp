#pragma once

#include <onepass/detail/handles.hpp>

namespace onepass::detail::inline frontend {

/// `add_at` for an array with one axis, and `int64` offsets that are known to lie inside it.
void add_at_offsets(NodePtr& array, NodePtr offsets, NodePtr values);

}  // namespace onepass::detail::inline frontend
