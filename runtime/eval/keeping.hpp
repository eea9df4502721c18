// Which pending arrays an evaluation stores although they were not asked for.
//
// One rule decides: a value is stored once computing it again, as often as can be foreseen, costs
// more than writing and reading it. That a variable names it only makes it a candidate.
#pragma once

#include <algorithm>

#include "runtime/eval/snapshot.hpp"

namespace onepass::detail::inline runtime {

/// Makes outputs of the nodes that will outlive the evaluation and are worth storing. Unless it is
/// a dry run, the others remember that they have been computed.
void keep_what_pays(Snapshot& snapshot, bool is_dry_run);

/// Whether a read of a few elements should compute only those. If so, the read is charged to the
/// node, which is thus stored once its reads have cost as much.
bool should_read_in_part(Node& node);

/// By node: whether the graph needs every bounds check under it, so that storing it raises no error
/// that a `where` or a slice would have dropped. Outputs count only `with_outputs`.
void find_fully_checked(const Graph& graph, bool with_outputs, std::vector<bool>& is_checked);

/// The most bytes that one evaluation stores unasked, beside arrays of this size.
inline std::int64_t most_unasked_bytes(std::int64_t largest) {
  return std::max(std::int64_t{256} << 20, 4 * std::min(largest, INT64_MAX / 4));
}

/// Call when `value` replaces `old` in a variable, which may show that it is the state of a loop.
inline void note_assignment(const Node* old, Node* value) {
  using enum Node::Succession;
  constexpr auto relaxed = std::memory_order_relaxed;
  // A value that does not stand on the old one leaves it with no other reference.
  if (old == nullptr || value == nullptr || old == value || old->references.load(relaxed) == 1)
    return;
  const Node::Succession before = old->succession.load(relaxed);
  const bool was_computed = old->is_materialised() || old->times_computed.load(relaxed) > 0;
  value->succession.store(
      before == recurring || (before == assigned && was_computed) ? recurring : assigned, relaxed);
}

}  // namespace onepass::detail::inline runtime
