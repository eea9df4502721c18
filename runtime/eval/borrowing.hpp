// Keeps pending arrays from reading borrowed memory after it has changed.
#pragma once

#include "runtime/eval/node.hpp"

namespace onepass::detail::inline runtime {

/// Call before the library writes to the user's memory. Arrays that have yet to read it get their
/// own copy. `source` is the array that will be written there, if any, and `is_disposable` says
/// that nothing will read that array again.
void protect_readers(const RawSpan& written, const NodePtr* source = nullptr,
                     bool is_disposable = false);

/// Evaluates the borrows under a pending node, and leaves the rest pending.
void copy_borrows(Node& value);

/// Call before `value` replaces `old` in a variable. If it is an update, that is, built on `old`,
/// then afterwards it reads no borrowed memory. `old` is null if the variable was moved from.
void settle_update(const Node* old, Node& value);

/// The same, but an error is left in the array, to be thrown when that is read. It lets go of `old`
/// first, so that the result may take over its memory.
void settle_update_quietly(NodePtr old, Node& value) noexcept;

}  // namespace onepass::detail::inline runtime
