#include "ir/graph/graph.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {
namespace {

Shape to_shape(std::span<const std::int64_t> values) {
  Shape shape;
  for (const std::int64_t value : values) shape.push_back(value);
  return shape;
}

}  // namespace

Id Graph::add(const GraphNode& description, std::span<const Id> operands, const Shape& shape,
              const Shape* strides, const Callee* callee) {
  GraphNode& node = nodes_.emplace_back(description);
  node.first_operand = static_cast<std::uint32_t>(operands_.size());
  node.operand_count = static_cast<std::uint32_t>(operands.size());
  for (const Id operand : operands) operands_.push_back(operand);

  node.rank = static_cast<std::uint8_t>(shape.size());
  node.first_extent = static_cast<std::uint32_t>(extents_.size());
  for (const std::int64_t extent : shape) extents_.push_back(extent);
  if (strides != nullptr) {
    for (const std::int64_t stride : *strides) extents_.push_back(stride);
  }

  if (callee != nullptr) {
    const auto known = std::ranges::find(callees_, callee->hash, &Callee::hash);
    node.callee = static_cast<std::uint32_t>(known - callees_.begin());
    if (known == callees_.end()) callees_.push_back(callee);
  }
  return size() - 1;
}

void Graph::clear() {
  nodes_.clear();
  operands_.clear();
  extents_.clear();
  callees_.clear();
}

Shape Graph::shape(Id id) const {
  return to_shape(std::span(extents_).subspan(nodes_[id].first_extent, nodes_[id].rank));
}

Shape Graph::folded_shape(Id fold) const {
  const std::span<const Id> in = operands(fold);
  return broadcast(shape(in.front()), shape(in.back())).value_or(shape(in.front()));
}

Shape Graph::strides(Id id) const {
  const std::size_t end = id + 1 < size() ? nodes_[id + 1].first_extent : extents_.size();
  return to_shape(
      std::span(extents_).first(end).subspan(nodes_[id].first_extent + nodes_[id].rank));
}

Layout Graph::layout(Id id) const {
  const GraphNode& node = nodes_[id];
  if (!has_strides(node.op)) return row_major(shape(id));
  return {shape(id), strides(id), node.op == Op::view ? node.payload.view().offset : 0};
}

bool Graph::contains(Op op) const {
  return std::ranges::find(nodes_, op, &GraphNode::op) != nodes_.end();
}

Hash Graph::hash() const {
  Hash hash;
  hash.add(nodes_);
  hash.add(operands_);
  hash.add(extents_);
  for (const Callee* callee : callees_) hash.add(std::span(&callee->hash, 1));
  return hash;
}

}  // namespace onepass::detail::inline ir
