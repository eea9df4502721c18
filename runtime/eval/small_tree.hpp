// Most warm calls are a few steps on the host that only their caller can see. No other thread can
// reach those, so they need no `Snapshot`, and a short list of words finds their launch.
#pragma once

#include "runtime/eval/node.hpp"

namespace onepass::detail::inline runtime {

// Both give false, with nothing changed, unless the work is such a tree and takes one launch.

[[nodiscard]] bool try_evaluate_small(Node& root);

/// The caller has the root to itself. The span is on the host, and has the root's shape and type.
[[nodiscard]] bool try_write_small(Node& root, const RawSpan& span);

}  // namespace onepass::detail::inline runtime
