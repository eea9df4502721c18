// Running pending work: snapshot, plan, compile, allocate, launch.
#pragma once

#include <functional>
#include <span>

#include "runtime/eval/executor.hpp"
#include "runtime/eval/node.hpp"
#include "runtime/eval/snapshot.hpp"

namespace onepass::detail::inline runtime {

/// In a dry run, this gets each closed snapshot in place of the planner and the executor.
using DryRunHook = std::function<void(const Snapshot&, Target)>;

/// Materialises the nodes, with as few launches as their targets and shapes allow. If this throws,
/// each node is either materialised or still pending.
void evaluate(std::span<Node* const> nodes, FloatMode mode = {},
              const DryRunHook* dry_run = nullptr);
/// The same for the outputs of an open snapshot.
void evaluate(Snapshot& snapshot, Target target);

inline void evaluate(Node& node) {
  if (!node.is_materialised()) evaluate(std::array{&node});
}

/// Runs a closed snapshot. `in_place` says that the user's memory is both read and written. True if
/// an input was overwritten.
bool run_snapshot(Snapshot& snapshot, Target target, bool in_place = false);
/// Throws `TraceError` if the node has no values because it is part of a recording.
void refuse_if_recorded(const Node& node);

/// The array, evaluated, as all of a row-major buffer. That may take a copy.
NodePtr dense(const NodePtr& array);
NodePtr dense_copy(const NodePtr& array);

}  // namespace onepass::detail::inline runtime
