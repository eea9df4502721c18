// `assign`, `concatenate` and `stack`. They run at once, and compute pending parts straight into
// place.
#include <algorithm>
#include <onepass/arrange.hpp>

#include "frontend/array/eager.hpp"
#include "frontend/array/indexing.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/numbers.hpp"
#include "frontend/array/tags.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// The same memory under a new buffer, since copies on other devices are about to be out of date.
NodePtr reopened(const Node& node) {
  auto buffer = std::make_shared<Buffer>(
      node.buffer->in(device_for(node.target).memory_space(), node.target.stream()));
  buffer->late_errors = node.buffer->late_errors;
  return stored_node(node.type, node.shape, node.target, std::move(buffer));
}

/// The parts of `array` outside a box: on each axis, those before it and those after it.
std::vector<Piece> surroundings(const NodePtr& array, const Shape& lows, const Shape& highs) {
  std::vector<Piece> pieces;
  Layout rest = row_major(array->shape);
  for (std::size_t axis = 0; axis < rest.shape.size(); ++axis) {
    const auto part = [&](std::int64_t from, std::int64_t to) {
      Layout layout = rest;
      layout.shape[axis] = to - from;
      layout.offset += from * layout.strides[axis];
      return layout;
    };
    for (const Layout& side : {part(0, lows[axis]), part(highs[axis], rest.shape[axis])})
      pieces.push_back({view_node(array, side), side});
    rest = part(lows[axis], highs[axis]);
  }
  return pieces;
}

/// Gives the array with the region replaced. If this throws, `array` is as it was.
NodePtr overwrite(const NodePtr& array, const IndexReader& region, NodePtr values) {
  evaluate(*array);
  const auto is_writable = [&] { return array->is_dense() && array->is_unshared(); };
  const std::int64_t count = element_count(region.layout.shape);
  const bool is_small = count <= element_count(array->shape) / 2;
  // Values made from the array hold a reference to it, which prevents writing in place.
  // Materialising them drops that reference.
  if ((is_small && !is_writable()) || (values->marks & mark::may_fail) != 0) {
    evaluate(*values);
    if (values->buffer == array->buffer) values = dense_copy(values);
  }

  std::int64_t box = 1;
  for (std::size_t axis = 0; axis < region.lows.size(); ++axis)
    box *= region.highs[axis] - region.lows[axis];
  std::vector<Piece> pieces;
  NodePtr result;
  if (is_writable()) {
    result = reopened(*array);
  } else if (is_small || box != count) {
    result = dense_copy(array);
  } else {
    result = unwritten(array->type, array->shape, array->target);
    pieces = surroundings(array, region.lows, region.highs);
  }
  const bool is_viewed = array->buffer.use_count() > 1;
  result->marks = is_viewed && is_small_part(region.layout.shape, array->shape)
                      ? mark::copy_small_slices
                      : array->marks & mark::copy_small_slices;
  pieces.push_back({std::move(values), region.layout});
  write_pieces(*result, pieces);
  return result;
}

/// Reshapes the values for their place. As in NumPy, they may have extra leading axes of length 1.
NodePtr fitted(const NodePtr& values, const Shape& place) {
  const Shape& shape = values->shape;
  const std::int64_t* first = shape.begin();
  while (shape.end() - first > std::ssize(place) && *first == 1) ++first;
  const Shape kept = std::vector(first, shape.end());
  if (broadcast(kept, place) != place) {
    raise<ShapeError>("assign: values of shape {} do not broadcast to a part of shape {}",
                      to_string(shape), to_string(place));
  }
  return view_node(values, row_major(kept));
}

}  // namespace

void ArrayBase::assign_array(std::span<const Index> indices, ArrayBase values) {
  require_widening("assign", values.dtype(), dtype());
  if (values.tag_ != Tag::none) values.node_ = values.converted(dtype());
  const IndexReader region("assign", shape(), indices);
  const Layout& place = region.layout;
  NodePtr source = fitted(std::exchange(values.node_, {}), place.shape);
  if (element_count(place.shape) == 0) return;
  source = operand_node({&source, &source}, target());
  if (element_count(place.shape) < size() || !is_row_major(place.shape, place.strides)) {
    node_ = overwrite(node_, region, std::move(source));
    return;
  }
  const NodePtr whole = view_node(source, broadcast_layout(source->shape, place.shape));
  NodePtr result = cast_node(view_node(whole, row_major(shape())), dtype(), target());
  evaluate(*result);
  node_ = std::move(result);
}

void ArrayBase::assign_number(std::span<const Index> indices, Scalar value) {
  const DType type = dtype();
  if (!fits(value.type, type)) {
    raise<TypeError>("assign: the elements are {}, which cannot hold a {}; use astype first",
                     name_of(type), name_of(value.type));
  }
  check_number("assign", value, type);
  assign_array(indices, ArrayBase(cast_node(scalar_node(value), type, target())));
}

Array<> join(std::span<const ArrayBase* const> arrays, std::int64_t axis, bool on_new_axis) {
  const std::string_view operation = on_new_axis ? "stack" : "concatenate";
  if (arrays.empty()) raise<ValueError>("{}: there are no arrays; give at least one", operation);
  const Shape first = arrays[0]->shape();
  Shape shape = first;
  if (on_new_axis) shape.push_back(1);
  if (axis < -std::ssize(shape) || axis >= std::ssize(shape)) {
    raise<ShapeError>("{}: arrays of shape {} cannot be joined on axis {}", operation,
                      to_string(first), axis);
  }
  const std::size_t along = checked_axis(operation, axis, shape);
  if (on_new_axis) std::rotate(shape.begin() + along, shape.end() - 1, shape.end());

  shape[along] = 0;
  std::vector<DType> types;
  Target target = arrays[0]->target();
  for (const ArrayBase* array : arrays) {
    Shape own = array->shape();
    const bool has_axis = !on_new_axis && own.size() == first.size();
    const std::int64_t length = has_axis ? std::exchange(own[along], first[along]) : 1;
    if (own != first) {
      raise<ShapeError>("{}: the shapes {} and {} differ{}", operation, to_string(first),
                        to_string(array->shape()),
                        on_new_axis ? "" : fmt::format(" in more than axis {}", along));
    }
    shape[along] += length;
    check_shape(operation, shape, DType::complex128);
    types.push_back(array->dtype());
    target = preferred(target, array->target());
  }

  const DType type = common_type(types);
  const Shape strides = row_major_strides(shape);
  std::vector<Piece> pieces;
  std::int64_t offset = 0;
  for (const ArrayBase* array : arrays) {
    const AxisSet own_axes = on_new_axis ? ~(AxisSet{1} << along) : ~AxisSet{0};
    const NodePtr values =
        tag_of(*array) != Tag::none ? handle_of(in_type(*array, type)) : handle_of(*array);
    pieces.push_back({operand_node({&values}, target),
                      {array->shape(), select_axes(strides, own_axes), offset}});
    offset += strides[along] * (on_new_axis ? 1 : array->shape()[along]);
  }
  NodePtr result = unwritten(type, shape, target);
  write_pieces(*result, pieces);
  return {std::move(result), joined_tag(arrays, type)};
}

}  // namespace onepass::detail::inline frontend
