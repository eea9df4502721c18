// Where in a fusion group a piecewise node needs each of its operands.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "ir/graph/graph.hpp"

namespace onepass::detail::inline ir {

/// An operand of a `patch` or `join`, and the box of the group's index space that may read it.
struct Piece {
  Id node;
  /// The box's first corner. Empty if the box is the whole space.
  Sizes origin;
  /// From the box to the operand's elements.
  Layout layout;
  bool is_base = false;
};

/// The pieces of a node that the box at `origin` reads through `access`. Those of a `join` are in
/// the order of their origins. The base of a `patch` comes first, and its box may include that of
/// the values. Empty if the pieces are no boxes of the group, as after a reshape.
std::vector<Piece> pieces_of(const Graph& graph, Id node, const Sizes& origin,
                             const Access& access);

/// The planes at which a group's index space must be cut, so that each part has one piece of each
/// piecewise term.
class Edges {
 public:
  /// Adds the faces of the pieces that lie inside a space of this shape.
  void add(std::span<const Piece> pieces, const Sizes& shape);
  /// An upper bound on the number of parts.
  [[nodiscard]] Cost cells() const;

 private:
  /// By axis.
  std::map<std::size_t, std::set<Size>> positions_;
};

}  // namespace onepass::detail::inline ir
