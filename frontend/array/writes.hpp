#pragma once

#include <onepass/detail/handles.hpp>
#include <onepass/detail/op.hpp>

namespace onepass::detail::inline frontend {

/// `put` or `add_at` for an array with one axis, and `int64` offsets that are known to lie inside
/// it.
void scatter_at_offsets(NodePtr& array, Op op, NodePtr offsets, NodePtr values);

}  // namespace onepass::detail::inline frontend
