#include "frontend/array/nodes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <onepass/operators.hpp>

#include "frontend/array/numbers.hpp"
#include "ir/core/arithmetic.hpp"
#include "ir/planner/cost_model.hpp"
#include "runtime/eval/borrowing.hpp"
#include "runtime/eval/evaluate.hpp"
#include "runtime/eval/growth.hpp"

namespace onepass::detail::inline frontend {
namespace {

std::string title_of(Op op) {
  const OpInfo& about = info(op);
  return fmt::format("{}{}", about.spelling == about.name ? "" : "operator", about.spelling);
}

[[noreturn]] void refuse(Op op, std::span<const DType> types, Refusal refusal) {
  std::vector<std::string_view> names;
  for (const DType type : types) names.push_back(name_of(type));
  std::string_view reason = "it takes integers; convert with astype first";
  if (op == Op::modulo) reason = "it takes integers; use fmod or mod";
  if (refusal == Refusal::needs_reals)
    reason = "it takes real numbers; use real, imag or abs first";
  if (refusal == Refusal::bool_complement) reason = "it would give an integer; use !";
  if (refusal == Refusal::truncates)
    reason = "it would drop the fraction; use true_divide or floor_divide";
  if (refusal == Refusal::mixes_signs)
    reason = "no integer type holds both; convert one with astype first";
  raise<TypeError>("{}: not for {}, as {}", title_of(op), fmt::join(names, " and "), reason);
}

void inherit_some_marks(Node& node) {
  const Op op = node.op;
  const unsigned ended = !is_pointwise(op) ? mark::window | mark::unguarded | mark::expansion
                         : selects(op)     ? mark::unguarded
                                           : 0;
  for (const NodePtr& operand : node.operands.view()) {
    if (operand->marks == 0) continue;
    const bool is_window = operand->is_materialised() && overlaps_itself(layout_of(*operand));
    node.marks |= (!operand->is_materialised() ? operand->marks
                   : is_window                 ? mark::window
                                               : 0) &
                  ~ended;
  }
  // Recorded work runs later, and perhaps often, so it takes what borrowed memory holds now.
  if (node.scope == 0 || (node.marks & mark::borrows) == 0) return;
  for (const NodePtr& operand : node.operands.view()) {
    if (operand->scope == 0 && (operand->marks & mark::borrows) != 0) copy_borrows(*operand);
  }
  node.marks &= ~mark::borrows;
}

[[gnu::always_inline]] inline void inherit_marks(Node& node) {
  unsigned marks = 0;
  std::uint8_t scope = node.scope;
  for (const NodePtr& operand : node.operands.view()) {
    scope = std::max(scope, operand->scope);
    marks |= operand->marks;
  }
  node.scope = scope;
  if (marks != 0) inherit_some_marks(node);
}

bool is_expansion(Node& node, std::int64_t count) {
  const auto is_far_smaller = [&](const NodePtr& operand) {
    return element_count(operand->shape) < count / tuning::short_axis;
  };
  if (node.runs_anywhere) return count > tuning::vast;
  return count >= tuning::least_pairs && is_pointwise(node.op) &&
         std::ranges::all_of(node.operands.view(), is_far_smaller);
}

NodePtr elementwise_node(Op op, DType type, std::span<const ArrayOperand> operands, bool inferred) {
  const Placement placement(op, operands, type);
  NodePtr node = pending_node(op, type, placement.shape(), placement.target());
  node->roles = inferred ? role::inferred : 0;
  if (op == Op::pow) {
    const Scalar& y = operands[1].scalar;
    const bool is_plain = operands[1].node == nullptr && !is_complex(type);
    node->payload = payload::Power{is_plain ? product_exponent(y.bits, y.type) : 0};
  }
  for (const ArrayOperand& operand : operands)
    node->operands.push_back(operand_node(operand, placement.target()));
  return finish(std::move(node));
}

NodePtr typed_node(Op op, std::span<const ArrayOperand> operands, std::span<const DType> types,
                   bool inferred) {
  const Signature typing = signature(op, types, inferred);
  if (typing.refusal != Refusal::none) refuse(op, types, typing.refusal);
  return elementwise_node(op, typing.result, operands, inferred);
}

}  // namespace

void throw_moved_from() {
  throw ValueError("this array was moved from; assign to it before using it again");
}

void Placement::combine(const Title& operation, std::span<const ArrayOperand> operands,
                        DType widest_result, const std::optional<Target>& given) {
  Shape& shape = combined_.emplace();
  shape_ = &shape;
  std::optional<Target> found;
  for (const ArrayOperand& operand : operands) {
    if (operand.node == nullptr) continue;
    const Node& node = **operand.node;
    found = found ? preferred(*found, node.target) : node.target;
    std::optional<Shape> both = broadcast(shape, node.shape);
    if (!both) {
      raise<ShapeError>(
          "{}: the shapes {} and {} do not broadcast; from the last axis backwards, extents must "
          "be equal or 1",
          operation.text(), to_string(shape), to_string(node.shape));
    }
    shape = std::move(*both);
  }
  target_ = given ? *given : found ? *found : default_target();
  // Only a shape that may be refused needs the title.
  const double count =
      std::accumulate(shape.begin(), shape.end(), 1.0, [](double product, std::int64_t extent) {
        return product * std::max(static_cast<double>(extent), 1.0);
      });
  if (count > 0x1p56) check_shape(operation.text(), shape, widest_result);
}

std::string Title::text() const { return name_.empty() ? title_of(op_) : std::string(name_); }

NodePtr finish(NodePtr node) {
  if (element_count(node->shape) == 0) return empty_node(node->type, node->shape, node->target);
  finish_pending(*node);
  return node;
}

void finish_pending(Node& node) {
  inherit_marks(node);
  if (is_expansion(node, element_count(node.shape))) node.marks |= mark::expansion;
  limit_growth(node);
}

void finish_family(std::span<const NodePtr> members) {
  if (members.empty()) return;
  make_family(members);
  for (const NodePtr& member : members) inherit_marks(*member);
  for (const NodePtr& member : members) {
    if (!member->is_materialised()) limit_growth(*member);
  }
}

NodePtr element_node(std::string_view operation, Scalar value, DType type) {
  if (!fits(value.type, type)) {
    raise<TypeError>("{}: the elements are {}, which cannot hold a {}; use astype first", operation,
                     name_of(type), name_of(value.type));
  }
  check_number(operation, value, type);
  return scalar_node(value);
}

NodePtr empty_node(DType type, const Shape& shape, Target target) {
  return stored_node(type, shape, target, std::make_shared<Buffer>(allocate(nullptr, 0, nullptr)));
}

NodePtr whole_node(NodePtr node, Target target) {
  if (node->is_materialised() && node->op == Op::parameter)
    return constant_node(node->type, {}, target, node->scalar);
  const bool is_whole = node->is_materialised() ? node->is_dense() : !node->is_view;
  return is_whole ? std::move(node) : cast_node(node, node->type, node->target);
}

NodePtr constant_node(DType type, const Shape& shape, Target target, Scalar value) {
  NodePtr node = pending_node(Op::cast, type, shape, target);
  node->operands.push_back(scalar_node(value));
  return finish(std::move(node));
}

NodePtr cast_node(const NodePtr& operand, DType type, Target target) {
  check_shape("astype", operand->shape, type);
  NodePtr node = pending_node(Op::cast, type, operand->shape, target);
  node->runs_anywhere = operand->runs_anywhere;
  node->operands.push_back(operand);
  return finish(std::move(node));
}

NodePtr view_node(const NodePtr& operand, const Layout& layout) {
  const Node& base = node_of(operand);
  if (layout.shape == base.shape && layout.offset == 0 &&
      is_row_major(layout.shape, layout.strides))
    return operand;
  std::optional<Layout> in_memory;
  if (element_count(layout.shape) > 0 && base.is_materialised() && base.op == Op::buffer)
    in_memory = is_row_major(base.shape, base.strides)
                    ? Layout{layout.shape, layout.strides,
                             layout.offset + base.byte_offset / size_of(base.type)}
                    : compose(layout, layout_of(base));
  NodePtr node = in_memory ? stored_node(base.type, *in_memory, base.target, base.buffer)
                           : pending_node(Op::view, base.type, layout.shape, base.target);
  if (overlaps_itself(in_memory ? *in_memory : layout)) node->marks = mark::window;
  if (in_memory) return node;
  node->runs_anywhere = base.runs_anywhere;
  node->is_view = true;
  node->strides = layout.strides;
  node->payload = payload::View{layout.offset};
  // A reshape that no strides can express is best stored as a copy in the operand's own shape,
  // whose loop needs no division.
  const bool reshapes_memory = base.is_materialised() && base.op == Op::buffer &&
                               element_count(layout.shape) == element_count(base.shape);
  node->operands.push_back(reshapes_memory ? cast_node(operand, base.type, base.target) : operand);
  return finish(std::move(node));
}

std::size_t checked_axis(std::string_view operation, std::int64_t axis, const Shape& shape) {
  const std::int64_t rank = std::ssize(shape);
  if (axis < -rank || axis >= rank)
    raise<ShapeError>("{}: an array of shape {} has no axis {}", operation, to_string(shape), axis);
  return axis < 0 ? axis + rank : axis;
}

AxisSet checked_axes(std::string_view operation, const Axes& axes, const Shape& shape) {
  AxisSet set = axes.list ? 0 : all_axes(shape);
  for (const std::int64_t axis : axes.list.value_or(Shape{})) {
    const std::size_t number = checked_axis(operation, axis, shape);
    if (includes(set, number)) {
      raise<ShapeError>("{}: axis {} of an array of shape {} is named twice", operation, number,
                        to_string(shape));
    }
    set |= AxisSet{1} << number;
  }
  return set;
}

Shape reduced_shape(const Shape& shape, AxisSet axes, KeepDims keep) {
  Shape left;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!includes(axes, axis) || keep == KeepDims::yes)
      left.push_back(includes(axes, axis) ? 1 : shape[axis]);
  }
  return left;
}

void require_widening(std::string_view operation, DType from, DType to) {
  if (widens(from, to)) return;
  raise<TypeError>("{}: the elements are {}, which {} cannot hold; use astype to convert them",
                   operation, name_of(from), name_of(to));
}

NodePtr array_apply(Op op, std::initializer_list<ArrayOperand> operands, bool inferred) {
  std::array<DType, 3> all_types{};
  std::ranges::transform(operands, all_types.begin(), type_of);
  const auto types = std::span(all_types).first(operands.size());
  if (!keeps_signs(op, inferred) || !loses_sign(types.subspan(first_converted(op))))
    return typed_node(op, operands, types, inferred);

  std::vector<ArrayOperand> settled(operands);
  std::array<Scalar, 3> numbers{};
  unsigned plain = 0;
  for (std::size_t i = 0; i < settled.size(); ++i) {
    numbers[i] = settled[i].scalar;
    if (settled[i].node == nullptr) plain |= 1U << i;
  }
  settle_numbers(op, types, numbers, plain, inferred);
  for (std::size_t i = 0; i < settled.size(); ++i) settled[i].scalar = numbers[i];
  return typed_node(op, settled, types, inferred);
}

NodePtr typed_apply(Op op, DType type, std::initializer_list<ArrayOperand> operands) {
  return elementwise_node(op, type, operands, false);
}

NodePtr array_bit_cast(DType type, const ArrayBase& array) {
  const Node& operand = node_of(array);
  if (size_of(type) != size_of(operand.type)) {
    raise<TypeError>("bit_cast: {} has {} bits, but {} has {}; use astype to convert the values",
                     name_of(operand.type), bit_width(operand.type), name_of(type),
                     bit_width(type));
  }
  if (type == operand.type) return handle_of(array);
  return elementwise_node(Op::bit_cast, type, std::array{ArrayOperand{&handle_of(array)}}, false);
}

NodePtr fold_operands(Op op, std::span<const ArrayOperand> operands) {
  const DType type = type_of(operands[0]);
  const std::array pair{type, type};
  const Refusal refusal = signature(op, pair, true).refusal;
  if (refusal != Refusal::none) refuse(op, pair, refusal);
  return elementwise_node(op, type, operands, true);
}

void check_update(Op op, const ArrayBase& array, const ArrayBase& result) {
  if (node_of(array).shape == node_of(result).shape) return;
  raise<ShapeError>(
      "{}=: the result has shape {}, but the array has {}; write a = a {} b to let it grow",
      title_of(op), to_string(result.shape()), to_string(array.shape()), info(op).spelling);
}

}  // namespace onepass::detail::inline frontend
