#include "ir/planner/pieces.hpp"

#include <algorithm>
#include <bit>

#include "ir/planner/mapping.hpp"

namespace onepass::detail::inline ir {
namespace {

/// The indices from 0 to `count` at which a walk is in [low, high), as a half-open range.
std::pair<Size, Size> indices_within(const AxisWalk& walk, Size count, Size low, Size high) {
  const auto steps_to_cover = [&](Size distance) {
    return distance <= 0 ? 0 : smaller(count, ceil_divide(distance, magnitude(walk.step)));
  };
  if (walk.step > 0) return {steps_to_cover(low - walk.start), steps_to_cover(high - walk.start)};
  return {steps_to_cover(walk.start - high + 1), steps_to_cover(walk.start - low + 1)};
}

class PieceFinder {
 public:
  PieceFinder(const Sizes& origin, const Layout& layout, Mapping mapping)
      : origin_(origin), layout_(layout), mapping_(std::move(mapping)) {}

  /// The piece for an operand that fills a box of the node, if any of that box is read.
  [[nodiscard]] std::optional<Piece> inside(Id operand, const Sizes& corner, const Sizes& box,
                                            bool is_single) const {
    const Sizes strides = row_major_strides(box);
    Sizes first = zeros();
    Layout layout{layout_.shape, zeros()};
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      const AxisWalk& walk = mapping_[axis];
      Size start = walk.start - corner[axis];
      if (walk.along != AxisWalk::fixed) {
        const auto [begin, end] =
            indices_within(walk, layout_.shape[walk.along], corner[axis], corner[axis] + box[axis]);
        if (begin >= end) return std::nullopt;
        first[walk.along] = begin;
        start += begin * walk.step;
        layout.shape[walk.along] = end - begin;
        if (!is_single && end - begin > 1) layout.strides[walk.along] = walk.step * strides[axis];
      }
      if (start < 0 || start >= box[axis]) return std::nullopt;
      if (!is_single) layout.offset += start * strides[axis];
    }
    return piece(operand, first, std::move(layout));
  }

  /// The smallest box around all that the other piece leaves.
  [[nodiscard]] std::optional<Piece> around(Id base, const std::optional<Piece>& hole) const {
    Sizes first = zeros();
    Layout layout = layout_;
    if (!hole) return piece(base, first, layout);
    AxisSet partial = 0;
    for (std::size_t axis = 0; axis < first.size(); ++axis) {
      if (hole->layout.shape[axis] < layout.shape[axis]) partial |= AxisSet{1} << axis;
    }
    if (partial == 0) return std::nullopt;
    if (std::has_single_bit(partial)) {
      const int axis = std::countr_zero(partial);
      const Size begin = hole->origin[axis] - (origin_.empty() ? 0 : origin_[axis]);
      const Size length = hole->layout.shape[axis];
      if (begin == 0) first[axis] = length;
      if (begin == 0 || begin + length == layout.shape[axis]) layout.shape[axis] -= length;
      layout.offset += first[axis] * layout.strides[axis];
      if (layout.shape[axis] == 1) layout.strides[axis] = 0;
    }
    return piece(base, first, std::move(layout));
  }

 private:
  [[nodiscard]] Sizes zeros() const { return Sizes::zeros(layout_.shape.size()); }

  /// `first` counts from the origin of the box that reads the node.
  [[nodiscard]] Piece piece(Id operand, Sizes first, Layout layout) const {
    if (layout.shape == layout_.shape) return {operand, origin_, std::move(layout)};
    for (std::size_t axis = 0; axis < origin_.size(); ++axis) first[axis] += origin_[axis];
    return {operand, std::move(first), std::move(layout)};
  }

  const Sizes& origin_;
  const Layout& layout_;
  const Mapping mapping_;
};

}  // namespace

std::vector<Piece> pieces_of(const Graph& graph, Id node, const Sizes& origin,
                             const Access& access) {
  const Sizes shape = graph.shape(node);
  const std::span<const Id> operands = graph.operands(node);
  std::optional<Mapping> mapping = mapping_of(access, shape);
  std::vector<Piece> pieces;
  if (!mapping) return pieces;

  if (graph[node].op == Op::patch) {
    const PieceFinder finder(origin, access.first, std::move(*mapping));
    std::optional<Piece> values =
        finder.inside(operands[1], coordinates_of(graph[node].payload.patch().offset, shape),
                      graph.strides(node), graph.count(operands[1]) == 1);
    if (std::optional<Piece> base = finder.around(operands[0], values))
      pieces.emplace_back(std::move(*base)).is_base = true;
    if (values) pieces.push_back(std::move(*values));
    return pieces;
  }

  const std::size_t axis = graph[node].payload.join().axis;
  const bool is_reversed = (*mapping)[axis].step < 0;
  const PieceFinder finder(origin, access.first, std::move(*mapping));
  const Size slice = element_count(shape) / shape[axis];
  Sizes corner = Sizes::zeros(shape.size());
  Sizes box = shape;
  for (const Id operand : operands) {
    box[axis] = graph.count(operand) / slice;
    if (std::optional<Piece> piece = finder.inside(operand, corner, box, false))
      pieces.push_back(std::move(*piece));
    corner[axis] += box[axis];
  }
  if (is_reversed) std::ranges::reverse(pieces);
  return pieces;
}

void Edges::add(std::span<const Piece> pieces, const Sizes& shape) {
  for (const Piece& piece : pieces) {
    for (std::size_t axis = 0; axis < piece.origin.size(); ++axis) {
      for (const Size face : {piece.origin[axis], piece.origin[axis] + piece.layout.shape[axis]}) {
        if (face > 0 && face < shape[axis]) positions_[axis].insert(face);
      }
    }
  }
}

Cost Edges::cells() const {
  Cost cells = 1;
  for (const auto& [axis, positions] : positions_) cells *= Cost(positions.size() + 1);
  return cells;
}

}  // namespace onepass::detail::inline ir
