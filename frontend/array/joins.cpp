// `concatenate`, `stack`, `roll` and `pad`. Each is a `join` node of its parts.
#include <algorithm>
#include <onepass/arrange.hpp>
#include <onepass/create.hpp>
#include <onepass/math.hpp>
#include <onepass/operators.hpp>

#include "frontend/array/nodes.hpp"
#include "frontend/array/tags.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// Lays the parts end to end along an axis of the result.
NodePtr join_node(DType type, const Shape& shape, Target target, std::size_t axis,
                  std::span<NodePtr> parts) {
  NodePtr node = pending_node(Op::join, type, shape, target);
  node->payload = payload::Join{axis};
  for (NodePtr& part : parts) {
    if (element_count(part->shape) > 0)
      node->operands.push_back(operand_node({&part, &part}, target));
  }
  node = finish(std::move(node));
  if (must_run_now(*node)) evaluate(*node);
  return node;
}

/// `count` positions along an axis, from `first` on. With a step of 0 the first is repeated.
NodePtr along_axis(const NodePtr& array, std::size_t axis, std::int64_t first, std::int64_t count,
                   std::int64_t step = 1) {
  Layout layout = row_major(array->shape);
  layout.offset = first * layout.strides[axis];
  layout.shape[axis] = count;
  layout.strides[axis] *= step;
  return view_node(array, layout);
}

NodePtr roll_axis(const NodePtr& array, std::size_t axis, std::int64_t shift) {
  const std::int64_t extent = array->shape[axis];
  if (shift == 0) return array;
  std::array parts{along_axis(array, axis, extent - shift, shift),
                   along_axis(array, axis, 0, extent - shift)};
  return join_node(array->type, array->shape, array->target, axis, parts);
}

std::int64_t remainder_from_zero(std::int64_t value, std::int64_t period) {
  const std::int64_t rest = value % period;
  return rest < 0 ? rest + period : rest;
}

/// Pads by repeating the axis, forwards only or back and forth.
NodePtr pad_periodically(const NodePtr& array, std::size_t axis, const Shape& shape,
                         std::int64_t before, PadMode mode) {
  constexpr std::int64_t most_periods = 4;
  const std::int64_t extent = array->shape[axis];
  // The way back starts at this position less the one in the period.
  const std::int64_t mirror = mode == PadMode::reflect ? 2 * extent - 2 : 2 * extent - 1;
  const std::int64_t period = mode == PadMode::wrap      ? extent
                              : mode == PadMode::reflect ? mirror
                                                         : mirror + 1;
  if (shape[axis] / period > most_periods) {
    const Array<std::int64_t> places =
        mod(arange(-before, shape[axis] - before).to(array->target), period);
    return make_lookup(Array<>(array), where(places < extent, places, mirror - places), axis);
  }
  std::vector<NodePtr> parts;
  for (std::int64_t done = 0; done < shape[axis]; done += parts.back()->shape[axis]) {
    const std::int64_t place = remainder_from_zero(done - before, period);
    const std::int64_t count =
        std::min(shape[axis] - done, (place < extent ? extent : period) - place);
    parts.push_back(place < extent ? along_axis(array, axis, place, count)
                                   : along_axis(array, axis, mirror - place, count, -1));
  }
  return join_node(array->type, shape, array->target, axis, parts);
}

NodePtr pad_axis(const NodePtr& array, std::size_t axis, PadWidths::Pair widths,
                 const PadOptions& options) {
  const auto [before, after] = widths;
  if (before == 0 && after == 0) return array;
  const std::int64_t extent = array->shape[axis];
  Shape shape = array->shape;
  if (before > INT64_MAX / 4 || after > INT64_MAX / 4)
    raise<LimitError>("pad: a width of {} is too large", std::max(before, after));
  shape[axis] += before + after;
  check_shape("pad", shape, array->type);
  const bool is_constant = options.mode == PadMode::constant;
  if (extent == 0 && !is_constant)
    raise<ValueError>(
        "pad: axis {} of an array of shape {} is empty, so only a constant can pad it", axis,
        to_string(array->shape));
  if (!is_constant && options.mode != PadMode::edge && extent > 1)
    return pad_periodically(array, axis, shape, before, options.mode);

  const auto margin = [&](std::int64_t edge, std::int64_t width) {
    if (!is_constant) return along_axis(array, axis, edge, width, 0);
    Shape own = shape;
    own[axis] = width;
    return constant_node(array->type, own, array->target, options.value);
  };
  std::array parts{margin(0, before), array, margin(extent - 1, after)};
  return join_node(array->type, shape, array->target, axis, parts);
}

}  // namespace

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
  std::vector<NodePtr> parts;
  parts.reserve(arrays.size());
  for (const ArrayBase* array : arrays)
    parts.push_back(tag_of(*array) != Tag::none ? handle_of(in_type(*array, type))
                                                : handle_of(*array));
  return {join_node(type, shape, target, along, parts), joined_tag(arrays, type)};
}

NodePtr make_roll(const ArrayBase& array, const Axes& shifts, const Axes& axes) {
  const Shape shape = array.shape();
  NodePtr node =
      axes.list ? handle_of(array) : view_node(handle_of(array), row_major({array.size()}));
  const Shape steps = shifts.list.value_or(Shape{});
  const Shape named = axes.list.value_or(Shape{0});
  if (steps.size() != named.size() && steps.size() != 1 && named.size() != 1) {
    raise<ShapeError>("roll: {} shifts for {} axes; give one for each axis, or one for all",
                      steps.size(), named.size());
  }
  Shape totals = node->shape;
  std::ranges::fill(totals, 0);
  for (std::size_t i = 0; i < (steps.size() == 1 ? named.size() : steps.size()); ++i) {
    const std::size_t axis = checked_axis("roll", named[named.size() > 1 ? i : 0], node->shape);
    const std::int64_t extent = std::max<std::int64_t>(node->shape[axis], 1);
    totals[axis] =
        (totals[axis] + remainder_from_zero(steps[steps.size() > 1 ? i : 0], extent)) % extent;
  }
  for (std::size_t axis = 0; axis < totals.size() && array.size() > 0; ++axis)
    node = roll_axis(node, axis, totals[axis]);
  return view_node(node, row_major(shape));
}

NodePtr make_pad(const ArrayBase& array, const PadWidths& widths, PadOptions options) {
  if (options.mode != PadMode::constant &&
      (options.value.type != DType::bool_ || options.value.bits != 0))
    throw ValueError("pad: a value is only for PadMode::constant; leave it out");
  // A time has no zero.
  if (tag_of(array) == Tag::time && options.value.type == DType::bool_)
    options.value = missing_time;
  const std::size_t rank = array.shape().size();
  if (widths.pairs.size() != 1 && widths.pairs.size() != rank) {
    raise<ShapeError>(
        "pad: {} pairs of widths for an array of shape {}; give one for each axis, or one for all",
        widths.pairs.size(), to_string(array.shape()));
  }
  for (const auto [before, after] : widths.pairs) {
    if (before < 0 || after < 0)
      raise<ValueError>("pad: a width is {}, and must not be negative; to crop, use a slice",
                        std::min(before, after));
  }
  if (options.mode == PadMode::constant) element_node("pad", options.value, array.dtype());
  NodePtr node = handle_of(array);
  for (std::size_t axis = 0; axis < rank; ++axis)
    node = pad_axis(node, axis, widths.pairs[widths.pairs.size() > 1 ? axis : 0], options);
  return node;
}

}  // namespace onepass::detail::inline frontend
