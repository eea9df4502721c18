// Running pending work: snapshot, plan, compile, allocate, launch.
#pragma once

#include <functional>
#include <span>

#include "runtime/eval/node.hpp"

namespace onepass::detail::inline runtime {

class Snapshot;

/// A bad index in a `take`. The work stays pending, and fails again if it is evaluated again.
struct TakeError : IndexError {
  using IndexError::IndexError;
};

/// In a dry run, this replaces planning and launching. It must materialise the snapshot's outputs.
using DryRunHook = std::function<void(Snapshot&, Target)>;

/// Materialises the nodes, with as few launches as their targets and shapes allow. If this throws,
/// each node is either materialised or still pending.
void evaluate(std::span<Node* const> nodes, bool fast_math = false,
              const DryRunHook* dry_run = nullptr);

inline void evaluate(Node& node) {
  if (!node.is_materialised()) evaluate(std::array{&node});
}

/// Writes the array into the user's memory, which has its shape and type. `is_disposable` says that
/// nothing will read the array again.
void write_to(const NodePtr& array, const RawSpan& span, bool is_disposable);

/// The array, evaluated, as all of a row-major buffer. That may take a copy.
NodePtr dense(const NodePtr& array);
NodePtr dense_copy(const NodePtr& array);

/// Values, and the place in an array that they broadcast to.
struct Piece {
  NodePtr values;
  Layout place;
};

/// Computes each piece straight into its place. The places do not overlap, and nothing else sees
/// the stored array's memory.
void write_pieces(const Node& array, std::span<const Piece> pieces);

}  // namespace onepass::detail::inline runtime
