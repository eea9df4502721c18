// Evaluating into the user's own memory.
#pragma once

#include "runtime/eval/node.hpp"

namespace onepass::detail::inline runtime {

/// Writes the array into the user's memory, which has its shape and type. `is_disposable` says that
/// nothing will read the array again.
void write_to(const NodePtr& array, const RawSpan& span, bool is_disposable);

}  // namespace onepass::detail::inline runtime
