#include <cmath>
#include <onepass/create.hpp>

#include "frontend/array/nodes.hpp"
#include "frontend/array/numbers.hpp"
#include "ir/core/arithmetic.hpp"
#include "ir/core/strict_floats.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// A node that depends on no target's data.
NodePtr generated(Op op, DType type, const Shape& shape, std::initializer_list<NodePtr> operands) {
  NodePtr node = pending_node(op, type, shape, default_target());
  node->runs_anywhere = true;
  for (const NodePtr& operand : operands) node->operands.push_back(operand);
  return finish(std::move(node));
}

/// start + step * (0, 1, ..., count - 1), in the type of the scalars.
NodePtr progression(const NodePtr& index, Scalar start, Scalar step) {
  const NodePtr scaled =
      generated(Op::multiply, step.type, index->shape, {index, scalar_node(step)});
  return generated(Op::add, step.type, index->shape, {scaled, scalar_node(start)});
}

NodePtr with_type(const NodePtr& node, DType type) {
  return node->type == type ? node : cast_node(node, type, node->target);
}

template <class Count>
NodePtr checked_index(const char* operation, Count count, DType type) {
  constexpr std::int64_t max_count = std::int64_t{1} << 53;
  if (count > static_cast<Count>(max_count)) {
    raise<LimitError>("{}: {} elements are over the limit of 2^53", operation,
                      static_cast<double>(count));
  }
  const auto elements = static_cast<std::int64_t>(count > 0 ? count : 0);
  check_shape(operation, {elements}, type);
  return index_node(elements);
}

}  // namespace

NodePtr make_full(const char* operation, const Shape& shape, Scalar value) {
  check_shape(operation, shape, value.type);
  return generated(Op::cast, value.type, shape, {scalar_node(value)});
}

NodePtr make_integer_range(DType type, Scalar start, Scalar stop, Scalar step) {
  const Wide first = value_of(start);
  const Wide stride = value_of(step);
  if (stride == 0) throw ValueError("arange: the step is 0, so the range would never end");
  const Wide count = (value_of(stop) - first + stride - (stride > 0 ? 1 : -1)) / stride;
  const NodePtr index = checked_index("arange", count, type);
  if (count > 0) {
    check_number("arange", scalar_of(first), type);
    check_number("arange", scalar_of(first + (count - 1) * stride), type);
  }
  if (first >= 0 && value_of(stop) >= 0 && std::max(first, value_of(stop)) > INT64_MAX) {
    return with_type(
        progression(index, static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(stride)),
        type);
  }
  return with_type(
      progression(index, static_cast<std::int64_t>(first), static_cast<std::int64_t>(stride)),
      type);
}

NodePtr make_real_range(DType type, DType bounds, double start, double stop, double step) {
  const StrictFloats strict;
  // In double, 0.01F is visibly short of 0.01, and one more step would fit before 1.
  const double steps = (stop - start) / step;
  const bool rounds = bounds == DType::float32 && steps < 0x1p24;
  const double count = std::ceil(rounds ? static_cast<float>(steps) : steps);
  if (step == 0 || !std::isfinite(step) || std::isnan(count)) {
    raise<ValueError>("arange: there is no range from {} to {} in steps of {}", start, stop, step);
  }
  const NodePtr index = checked_index("arange", count, type);
  // If the first two are whole numbers, so are all.
  for (const double position : {0.0, 1.0, count - 1}) {
    if (0 <= position && position < count) check_number("arange", start + position * step, type);
  }
  return with_type(progression(index, start, step), type);
}

NodePtr make_linspace(DType type, double start, double stop, std::int64_t count, bool endpoint) {
  const StrictFloats strict;
  if (count < 0) raise<ShapeError>("linspace: the count is {}, and must not be negative", count);
  if (!std::isfinite(stop - start)) {
    raise<ValueError>("linspace: the distance from {} to {} is not a finite number", start, stop);
  }
  const NodePtr index = checked_index("linspace", count, type);
  if (count > 0) check_number("linspace", std::floor(start), type);
  const std::int64_t steps = std::max<std::int64_t>(endpoint ? count - 1 : count, 1);
  const double step = (stop - start) / static_cast<double>(steps);
  if (count > 1) check_number("linspace", std::floor(endpoint ? stop : stop - step), type);
  const Shape& shape = index->shape;
  const NodePtr is_last = generated(Op::equal, DType::bool_, shape, {index, scalar_node(steps)});
  NodePtr values = generated(Op::where, DType::float64, shape,
                             {is_last, scalar_node(stop), progression(index, start, step)});
  // NumPy rounds down for integers.
  if (is_integral(type) && type != DType::bool_)
    values = generated(Op::floor, DType::float64, shape, {values});
  return with_type(values, type);
}

// The array is a pending copy of the memory. Fused, the copy costs nothing; evaluated, it no longer
// needs the memory.
NodePtr make_borrowed(const RawSpan& span) {
  const Target target = span.target == Target::cpu ? default_target() : span.target;
  NodePtr node = pending_node(Op::cast, span.type, span.shape, target);
  node->runs_anywhere = node->is_borrow = true;
  node->marks = mark::borrows;
  node->operands.push_back(span_node(Op::buffer, span, target));
  node = finish(std::move(node));
  if (node->is_materialised()) return node;
  node->loan = std::make_unique<Loan>(*node, span);
  node->loan->publish();
  return node;
}

}  // namespace onepass::detail::inline frontend
