// `assign`, `put` and `add_at`. Each makes a node for the new version of the array.
#include "frontend/array/writes.hpp"

#include <onepass/operators.hpp>

#include "frontend/array/indexing.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/numbers.hpp"
#include "runtime/eval/borrowing.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// Replaces `array` by `write`, a pending node that has no operands yet. A bad index is an error of
/// this call, and borrowed memory is read now. If this throws, `array` has its old values.
void commit(NodePtr& array, NodePtr write, NodePtr values, NodePtr offsets = {}) {
  if (must_run_now(*array)) evaluate(*array);
  // A launch that may fail could not write in place, and a recorded one cannot run now.
  const bool is_recorded = array->scope > 0 || (offsets.get() != nullptr && offsets->scope > 0);
  if (must_run_now(*values) && (is_recorded || (values->marks & mark::may_fail) != 0))
    evaluate(*values);
  const bool runs_now = must_run_now(*values);
  // The values may borrow the array's own memory.
  if (runs_now && array->is_materialised() && array->buffer->home().space == nullptr) {
    const Memory& memory = array->buffer->home();
    protect_readers({memory.data, DType::uint8, {memory.bytes}, {1}});
  }

  write->forced_copies.store(array->forced_copies.load(std::memory_order_relaxed),
                             std::memory_order_relaxed);
  // Without the variable's reference, the base can be overwritten.
  write->operands.push_back(std::move(array));
  write->operands.push_back(std::move(values));
  if (offsets.get() != nullptr) write->operands.push_back(std::move(offsets));
  array = std::move(write);
  try {
    finish_pending(*array);
    if (runs_now) evaluate(*array);
  } catch (...) {
    if (!array->is_materialised()) array = NodePtr(array->operands.view()[0]);
    throw;
  }
}

/// `places` leads from the values' shape to the array's elements, before the offsets are added.
void commit_scatter(NodePtr& array, Op op, const Layout& places, const NodePtr& values,
                    NodePtr offsets = {}, std::size_t first_axis = 0, std::size_t end_axis = 0) {
  NodePtr write = pending_node(op, array->type, array->shape, array->target);
  write->strides = places.strides;
  write->payload = payload::Scatter{places.offset, static_cast<std::uint8_t>(first_axis),
                                    static_cast<std::uint8_t>(end_axis)};
  NodePtr spread = values;
  if (values->shape != places.shape) {
    spread = values->is_materialised() && values->op == Op::parameter
                 ? constant_node(array->type, places.shape, array->target, values->scalar)
                 : view_node(values, broadcast_layout(values->shape, places.shape));
  }
  if (offsets.get() != nullptr) {
    offsets = operand_node({&offsets, &offsets}, array->target);
    if (must_run_now(*offsets)) evaluate(*offsets);
  }
  if (must_run_now(*array)) evaluate(*array);
  if (array->is_view || array->is_materialised()) array = whole_node(array, array->target);
  commit(array, std::move(write), spread, std::move(offsets));
}

/// Reshapes the values for their place. As in NumPy, they may have extra leading axes of length 1.
NodePtr fitted(std::string_view operation, NodePtr values, const Shape& place) {
  const Shape& shape = values->shape;
  if (shape == place || shape.empty()) return values;
  const std::int64_t* first = shape.begin();
  while (shape.end() - first > std::ssize(place) && *first == 1) ++first;
  const Shape kept = std::vector(first, shape.end());
  if (broadcast(kept, place) != place) {
    raise<ShapeError>("{}: values of shape {} do not broadcast to a part of shape {}", operation,
                      to_string(shape), to_string(place));
  }
  return view_node(values, row_major(kept));
}

void assign_node(NodePtr& array, std::span<const Index> indices, NodePtr values) {
  const Node& base = node_of(array);
  const IndexReader region("assign", base.shape, indices);
  const Layout& place = region.layout;
  values = fitted("assign", std::move(values), place.shape);
  const std::int64_t count = element_count(place.shape);
  if (count == 0) return;
  values = operand_node({&values, &values}, base.target);

  if (!region.picks.empty()) {
    return commit_scatter(array, Op::put, place, values,
                          handle_of(offsets_of(region.picks, base.shape, payload::Caller::assign)),
                          region.picks.front().axis, region.picks.back().axis + 1);
  }
  if (!region.is_box) return commit_scatter(array, Op::put, place, values);

  const std::int64_t given = element_count(values->shape);
  if (given != 1 && given != count)
    values = view_node(values, broadcast_layout(values->shape, place.shape));
  if (count < element_count(base.shape)) {
    NodePtr write = pending_node(Op::patch, base.type, base.shape, base.target);
    write->strides = region.box;
    write->payload = payload::Patch{place.offset};
    return commit(array, std::move(write), std::move(values));
  }
  NodePtr whole = pending_node(Op::cast, base.type, base.shape, base.target);
  whole->operands.push_back(view_node(values, row_major(given == 1 ? Shape{} : base.shape)));
  whole = finish(std::move(whole));
  if (must_run_now(*whole)) evaluate(*whole);
  array = std::move(whole);
}

void scatter_node(NodePtr& array, Op op, const ArrayBase& indices, NodePtr values,
                  std::optional<std::int64_t> axis) {
  const std::string_view operation = info(op).name;
  if (!is_integral(indices.dtype()) || indices.dtype() == DType::bool_) {
    raise<TypeError>("{}: the indices are {}, and must be integers; for a mask, use where",
                     operation, name_of(indices.dtype()));
  }
  const Node& base = node_of(array);
  const Layout table = row_major(axis ? base.shape : Shape{element_count(base.shape)});
  const std::size_t along = checked_axis(operation, axis.value_or(0), table.shape);

  // The indices take the place of the axis, and broadcast over the axes after it.
  Layout places;
  Shape spread = indices.shape();
  for (std::size_t i = 0; i < table.shape.size(); ++i) {
    for (const std::int64_t extent : i == along ? indices.shape() : Shape{table.shape[i].fixed()}) {
      places.shape.push_back(extent);
      places.strides.push_back(i == along ? 0 : table.strides[i]);
    }
    if (i > along) spread.push_back(1);
  }
  check_shape(operation, places.shape, base.type);
  values = fitted(operation, std::move(values), places.shape);
  if (element_count(places.shape) == 0) return;
  if (table.shape[along] == 0)
    raise<IndexError>("{}: no index fits an array of shape {}", operation, to_string(base.shape));

  Array<std::int64_t> offsets = checked_positions(
      indices, table.shape[along], op == Op::put ? payload::Caller::put : payload::Caller::add_at);
  if (table.strides[along] != 1) rebind(offsets, offsets * table.strides[along].fixed());
  commit_scatter(array, op, places, operand_node({&values, &values}, base.target),
                 handle_of(offsets.reshape(spread)), axis ? along : 0,
                 axis ? along + 1 : base.shape.size());
}

void refuse_adding_times(Op op, Tag tag) {
  if (op == Op::add_at && tag != Tag::none)
    throw TypeError(
        "add_at: not for times or values from them, which may be missing; convert with as or "
        "astype first");
}

}  // namespace

void scatter_at_offsets(NodePtr& array, Op op, NodePtr offsets, NodePtr values) {
  const Layout places{offsets->shape, Sizes::zeros(offsets->shape.size())};
  commit_scatter(array, op, places, operand_node({&values, &values}, array->target),
                 std::move(offsets), 0, 1);
}

void ArrayBase::assign_array(std::span<const Index> indices, ArrayBase values) {
  require_widening("assign", values.dtype(), dtype());
  if (values.tag_ != Tag::none) values.node_ = values.converted(dtype());
  assign_node(node_, indices, std::move(values.node_));
}

void ArrayBase::assign_number(std::span<const Index> indices, Scalar value) {
  assign_node(node_, indices, element_node("assign", value, dtype()));
}

void ArrayBase::scatter_array(Op op, const ArrayBase& indices, ArrayBase values,
                              std::optional<std::int64_t> axis) {
  refuse_adding_times(op, tag_);
  require_widening(info(op).name, values.dtype(), dtype());
  if (values.tag_ != Tag::none) values.node_ = values.converted(dtype());
  scatter_node(node_, op, indices, std::move(values.node_), axis);
}

void ArrayBase::scatter_number(Op op, const ArrayBase& indices, Scalar value,
                               std::optional<std::int64_t> axis) {
  refuse_adding_times(op, tag_);
  scatter_node(node_, op, indices, element_node(info(op).name, value, dtype()), axis);
}

}  // namespace onepass::detail::inline frontend
