// Views and gathers.
#include <algorithm>
#include <onepass/arrange.hpp>
#include <onepass/math.hpp>

#include "frontend/array/indexing.hpp"
#include "frontend/array/nodes.hpp"
#include "ir/planner/cost_model.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline frontend {

namespace {

/// A `take` node. Its positions are checked unless the `caller` is null.
NodePtr gather(const NodePtr& table, Array<> indices, std::size_t along,
               std::optional<payload::Caller> caller) {
  const std::int64_t extent = table->shape[along];
  // The indices take the place of the axis, and broadcast over the axes after it.
  Shape shape;
  Shape spread = indices.shape();
  for (std::size_t i = 0; i < table->shape.size(); ++i) {
    for (const std::int64_t each : i == along ? indices.shape() : Shape{table->shape[i]})
      shape.push_back(each);
    if (i > along && !indices.shape().empty()) spread.push_back(1);
  }
  check_shape("take", shape, DType::complex128);
  if (extent == 0 && element_count(shape) > 0) {
    raise<IndexError>("take: no index fits axis {} of an array of shape {}", along,
                      to_string(table->shape));
  }

  Array<> given(spread.empty() ? handle_of(indices)
                               : view_node(handle_of(indices), row_major(spread)));
  if (given.dtype() == DType::uint64) rebind(given, minimum(given, std::uint64_t{INT64_MAX}));
  Array<std::int64_t> positions = given.astype<std::int64_t>();
  if (caller && is_signed(given.dtype()))
    rebind(positions, where(positions < 0, positions + extent, positions));

  const Target target = preferred(table->target, positions.target());
  NodePtr node = pending_node(Op::take, table->type, shape, target);
  node->payload = payload::Take{along, caller.value_or(payload::Caller::take)};
  node->operands.push_back(operand_node({&table}, target));
  node->operands.push_back(operand_node({&handle_of(positions)}, target));
  if (caller) {
    node->marks = mark::unguarded | mark::may_fail;
    node->operands.push_back(scalar_node(extent));
  }
  return finish(std::move(node));
}

/// The part of an array that has arrays among its indices.
NodePtr pick(const NodePtr& whole, const IndexReader& part) {
  if (element_count(part.layout.shape) == 0) return view_node(whole, part.layout);
  const Shape& shape = whole->shape;
  if (part.picks.size() > 1) {
    const Array<std::int64_t> places(
        view_node(index_node(element_count(shape), whole->target), part.layout));
    return make_lookup(Array<>(whole).flatten(),
                       places + offsets_of(part.picks, shape, payload::Caller::subscript));
  }
  // Taking from the whole array shows the planner which axis the index moves along.
  const auto& [axis, position] = part.picks[0];
  const NodePtr taken = gather(whole, Array<>(position), axis, payload::Caller::subscript);
  const std::int64_t inner = row_major_strides(shape)[axis];
  const auto without_axis = [&](std::int64_t step) {
    return step / (inner * shape[axis]) * inner + step % inner;
  };
  Layout layout = part.layout;
  layout.offset = without_axis(layout.offset);
  std::ranges::transform(layout.strides, layout.strides.begin(), without_axis);
  return view_node(taken, layout);
}

}  // namespace

NodePtr ArrayBase::indexed(std::span<const Index> indices) const {
  const Node& whole = node_of(node_);
  IndexReader reader("indexing", whole.shape, indices);
  // Views of this array have been in the way of writes, so its small parts are copies.
  if (whole.has_lasting_views() && whole.scope == 0 && reader.picks.empty()) {
    const std::int64_t count = element_count(reader.layout.shape);
    if (count > 0 && is_small_part(count, size())) {
      evaluate(*node_);
      return dense_copy(view_node(node_, reader.layout));
    }
  }
  return reader.picks.empty() ? view_node(node_, reader.layout) : pick(node_, reader);
}

NodePtr ArrayBase::reshaped(const Shape& shape) const {
  Shape extents = shape;
  std::int64_t* open = std::ranges::find(extents, -1);
  if (open != extents.end()) *open = 1;
  const auto refuse = [&](std::string_view reason) {
    raise<ShapeError>("reshape: an array of shape {} cannot take the shape {}; {}",
                      to_string(this->shape()), to_string(shape), reason);
  };
  if (std::ranges::any_of(extents, [](std::int64_t extent) { return extent < 0; }))
    refuse("one extent may be -1, and no other negative");
  check_shape("reshape", extents, dtype());
  if (open != extents.end()) {
    if (element_count(extents) == 0) refuse("beside an extent of 0, -1 could be anything");
    *open = size() / element_count(extents);
  }
  if (element_count(extents) != size()) refuse(fmt::format("it has {} elements", size()));
  return view_node(node_, row_major(extents));
}

NodePtr ArrayBase::transposed(const Axes& axes) const {
  const Layout whole = row_major(shape());
  const std::size_t rank = whole.shape.size();
  Layout layout;
  AxisSet taken = 0;
  for (std::size_t i = 0; i < (axes.list ? axes.list->size() : rank); ++i) {
    const std::size_t axis =
        axes.list ? checked_axis("transpose", (*axes.list)[i], whole.shape) : rank - 1 - i;
    if (axes.list && (axes.list->size() != rank || includes(taken, axis))) break;
    taken |= AxisSet{1} << axis;
    layout.shape.push_back(whole.shape[axis]);
    layout.strides.push_back(whole.strides[axis]);
  }
  if (layout.shape.size() != rank) {
    raise<ShapeError>("transpose: {} does not name each axis of an array of shape {} once",
                      to_string(axes.list.value_or(Shape{})), to_string(whole.shape));
  }
  return view_node(node_, layout);
}

NodePtr make_broadcast(const ArrayBase& array, const Shape& shape) {
  check_shape("broadcast_to", shape, array.dtype());
  if (broadcast(array.shape(), shape) != shape) {
    raise<ShapeError>(
        "broadcast_to: an array of shape {} does not broadcast to {}; from the last axis "
        "backwards, its extents must be equal or 1",
        to_string(array.shape()), to_string(shape));
  }
  return view_node(handle_of(array), broadcast_layout(array.shape(), shape));
}

NodePtr make_windows(const ArrayBase& array, std::int64_t window, std::int64_t axis) {
  const Layout layout = window_layout("sliding_window", array.shape(), window, axis);
  check_shape("sliding_window", layout.shape, array.dtype());
  return view_node(handle_of(array), layout);
}

NodePtr make_lookup(const ArrayBase& table, const ArrayBase& positions, std::size_t axis) {
  return gather(handle_of(table), Array<>(handle_of(positions)), axis, std::nullopt);
}

Array<std::int64_t> checked_positions(const ArrayBase& indices, std::int64_t extent,
                                      payload::Caller caller) {
  return Array<std::int64_t>(
      gather(index_node(extent, indices.target()), Array<>(handle_of(indices)), 0, caller));
}

NodePtr make_take(const ArrayBase& array, const ArrayBase& indices,
                  std::optional<std::int64_t> axis) {
  if (!is_integral(indices.dtype()) || indices.dtype() == DType::bool_) {
    raise<TypeError>("take: the indices are {}, and must be integers; for a mask, use compress",
                     name_of(indices.dtype()));
  }
  const NodePtr table =
      axis ? handle_of(array) : view_node(handle_of(array), row_major({array.size()}));
  return gather(table, Array<>(handle_of(indices)),
                checked_axis("take", axis.value_or(0), table->shape), payload::Caller::take);
}

}  // namespace onepass::detail::inline frontend
