#include "ir/graph/graph.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {

Callee::Callee(Function traced, std::string its_name)
    : function(std::move(traced)),
      name(std::move(its_name)),
      cost(function.cost()),
      hash(function.hash()) {
  hash.add(name);
}

Callee::Callee(std::shared_ptr<const Subgraph> recorded, std::string its_name)
    : subgraph(std::move(recorded)), name(std::move(its_name)), hash(subgraph->graph.hash()) {
  hash.add(std::array{subgraph->kind});
  hash.add(subgraph->arguments);
  hash.add(subgraph->results);
  for (const auto& [id, number] : subgraph->numbers)
    hash.add(std::array{number.bits, number.imaginary_bits});
  hash.add(name);
}

std::uint32_t Graph::number_of(const Callee& callee) {
  const auto known = std::ranges::find(callees_, callee.hash, &Callee::hash);
  if (known != callees_.end()) return static_cast<std::uint32_t>(known - callees_.begin());
  callees_.push_back(&callee);
  return static_cast<std::uint32_t>(callees_.size() - 1);
}

Id Graph::add_copy(const Graph& from, Id id, std::span<const Id> operands) {
  const Sizes list = from.strides(id);
  return add(from[id], operands, from.shape(id), list, from.callee_of(id));
}

void Graph::truncate(Id size) {
  if (size == nodes_.size()) return;
  operands_.truncate(nodes_[size].first_operand);
  extents_.truncate(nodes_[size].first_extent);
  nodes_.truncate(size);
  ops_.reset();
  std::uint32_t callees = 0;
  for (const GraphNode& node : nodes_) {
    ops_[static_cast<std::size_t>(node.op)] = true;
    if (node.callee != no_id) callees = std::max(callees, node.callee + 1);
  }
  callees_.resize(callees);
}

Sizes Graph::shape(Id id) const {
  return Sizes(std::span(extents_).subspan(nodes_[id].first_extent, nodes_[id].rank));
}

Size Graph::count(Id id) const {
  Size count = 1;
  for (const Size extent : std::span(extents_).subspan(nodes_[id].first_extent, nodes_[id].rank))
    count *= extent;
  return count;
}

Sizes Graph::folded_shape(Id fold) const {
  const std::span<const Id> in = operands(fold);
  return broadcast(shape(in.front()), shape(in.back())).value_or(shape(in.front()));
}

Sizes Graph::strides(Id id) const {
  const std::size_t end = id + 1 < size() ? nodes_[id + 1].first_extent : extents_.size();
  return Sizes(std::span(extents_).first(end).subspan(nodes_[id].first_extent + nodes_[id].rank));
}

Layout Graph::layout(Id id) const {
  const GraphNode& node = nodes_[id];
  if (!has_strides(node.op)) return row_major(shape(id));
  return {shape(id), strides(id), node.op == Op::view ? node.payload.view().offset : 0};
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
