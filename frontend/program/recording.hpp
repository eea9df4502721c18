// Recording runs a function of arrays on *stand-ins*: `argument` nodes, which have a shape and a
// type but no values. The work that it builds on them becomes a `Subgraph`.
#pragma once

#include <onepass/program.hpp>

#include "runtime/eval/node.hpp"

namespace onepass::detail::inline frontend {

using Nodes = std::vector<NodePtr, Recycler<NodePtr>>;

/// A subgraph, and the arrays and numbers from outside that it uses besides its stand-ins.
struct Recorded {
  std::shared_ptr<const Callee> callee;
  /// The operands that follow those for the stand-ins.
  Nodes captures;
  /// `mark::may_fail` if it checks an index.
  std::uint8_t marks = 0;
  Target target;
};

/// While one lives, the thread's recordings are one level deeper.
class Recording {
 public:
  Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  NodePtr add_stand_in(DType type, const Shape& shape, Target target);
  /// A stand-in for each array that has elements. The others need none.
  Bundle add_stand_ins(const Bundle& arrays, Target target);

  /// Whether the node is built on a stand-in of this recording.
  [[nodiscard]] bool depends(const Node& node) const { return node.scope >= scope_; }

  /// In a loop, the results go by the stand-ins, and that of a counter is null.
  [[nodiscard]] Recorded finish(Subgraph::Kind kind, std::span<const NodePtr> results,
                                std::string name) const;

 private:
  [[nodiscard]] bool is_hoisted(const Node& node) const;

  const std::uint8_t scope_;
  Nodes stand_ins_;
};

/// A lazy node for each result of the subgraph, which are evaluated together. That of a counter is
/// null.
Nodes invoke(const Recorded& recorded, Nodes operands, std::uint8_t roles = 0);
/// Builds the `wanted` nodes of the subgraph anew on the operands, so that they fuse with their
/// surroundings.
Nodes rebuild(const Recorded& recorded, Nodes operands, std::span<const Id> wanted,
              std::uint8_t roles = 0);
/// The same for its results.
inline Nodes replay(const Recorded& recorded, Nodes operands, std::uint8_t roles = 0) {
  return rebuild(recorded, std::move(operands), recorded.callee->subgraph->results, roles);
}

/// Where work on these arrays runs. Throws if one was moved from.
Target target_of(const Bundle& arrays);
/// The nodes of the arrays that have elements.
Nodes take_nodes(Bundle& arrays);

}  // namespace onepass::detail::inline frontend
