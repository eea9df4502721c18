#include "frontend/array/reduce.hpp"

#include <algorithm>
#include <onepass/math.hpp>

#include "frontend/array/tags.hpp"
#include "ir/kernel/apply.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline frontend {
namespace {

Folding reduction_of(std::string_view operation, Fold fold, const Node& values, const Axes& axes,
                     KeepDims keep) {
  const AxisSet set = checked_axes(operation, axes, values.shape);
  const Shape shape = reduced_shape(values.shape, set, keep);
  check_shape(operation, shape, DType::complex128);
  const std::int64_t length = element_count(select_axes(values.shape, set));
  if (length == 0 && (needs_order(fold) || fold == Fold::left)) {
    raise<ShapeError>("{}: an array of shape {} has no elements along the axes to reduce",
                      operation, to_string(values.shape));
  }
  return {Op::reduce, fold, result_of(fold, values.type), shape, set, length};
}

/// The position of each element among those that fold into one result.
NodePtr positions(const Folding& folding, const Node& values) {
  Shape shape = values.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!includes(folding.axes, axis)) shape[axis] = 1;
  }
  return view_node(index_node(folding.length), row_major(shape));
}

/// The result of a reduction over no elements.
NodePtr empty_reduction(const Folding& folding, Target target) {
  const double value = divides(folding.fold) ? std::numeric_limits<double>::quiet_NaN()
                       : folding.fold == Fold::prod || folding.fold == Fold::all ? 1
                                                                                 : 0;
  return constant_node(folding.type, folding.shape, target, value);
}

Array<> reduced(Folding folding, Fold fold, DType type, const Array<>& values) {
  folding.fold = fold;
  folding.type = type;
  return Array<>(folding.length == 0 ? empty_reduction(folding, values.target())
                                     : fold_node(folding, handle_of(values)));
}

Array<> without_nan(const Array<>& values) {
  return is_integral(values.dtype()) ? values : where(values == values, values, false);
}

Array<> nonzero(const Array<>& values) {
  return is_complex(values.dtype()) ? values != false : values.astype(DType::bool_);
}

/// Writes the composite folds in terms of the others.
Array<> expand(const Folding& folding, const Array<>& values) {
  const auto same = [&](const Array<>& others) {
    return reduced(folding, folding.fold, folding.type, others);
  };
  const DType wide = is_complex(folding.type) ? DType::complex128 : DType::float64;
  switch (folding.fold) {
    case Fold::any:
    case Fold::all: return same(nonzero(values));
    case Fold::count_nonzero: return reduced(folding, Fold::sum, DType::int64, nonzero(values));
    case Fold::nansum: return reduced(folding, Fold::sum, folding.type, without_nan(values));
    case Fold::nanmean: {
      const Array<> count = reduced(folding, Fold::sum, DType::int64, values == values);
      return (reduced(folding, Fold::sum, wide, without_nan(values)) / count).astype(folding.type);
    }
    case Fold::var:
    case Fold::stddev: {
      if (!is_complex(values.dtype())) return same(values);
      const Array<> variance = reduced(folding, Fold::var, wide, real(values)) +
                               reduced(folding, Fold::var, wide, imag(values));
      return (folding.fold == Fold::var ? variance : sqrt(variance)).astype(folding.type);
    }
    default: return same(values);
  }
}

/// The op that the function consists of, if it is a single op that may be applied in any order.
std::optional<Op> find_sole_op(const Function& function, DType type) {
  const auto fingerprint = [](const Function& each) {
    return remove_dead_code(simplify(remove_dead_code(simplify(split_complex(each))))).hash();
  };
  if (is_complex(type)) return std::nullopt;
  const Hash own = fingerprint(function);
  for (const Op op : {Op::add, Op::multiply, Op::minimum, Op::maximum, Op::fmin, Op::fmax,
                      Op::bit_and, Op::bit_or, Op::bit_xor, Op::logical_and, Op::logical_or}) {
    if (signature(op, std::array{type, type}, false).refusal != Refusal::none) continue;
    Builder builder;
    const Value a = builder.add(Op::parameter, type, {}, 0);
    const Value b = builder.add(Op::parameter, type, {}, 1);
    builder.statement(Op::result, {apply(op, {a, b}).to(type)});
    if (fingerprint(builder.finish()) == own) return op;
  }
  return std::nullopt;
}

NodePtr fold_with(Folding folding, std::shared_ptr<const Callee> function, bool is_reorderable,
                  const NodePtr& values) {
  const std::optional<Op> op = find_sole_op(function->function, values->type);
  if ((op == Op::add || op == Op::multiply) && is_floating(values->type)) {
    folding.fold = op == Op::add ? Fold::sum : Fold::prod;
  } else {
    folding.fold = op || is_reorderable ? Fold::unordered : Fold::left;
    folding.callee = std::move(function);
  }
  return fold_node(folding, values);
}

}  // namespace

void check_type(std::string_view operation, Fold fold, DType type) {
  if (needs_order(fold) && is_complex(type)) {
    raise<TypeError>("{}: {} has no order; use real, imag or abs first", operation, name_of(type));
  }
}

NodePtr fold_node(const Folding& folding, const NodePtr& values, const NodePtr& factors) {
  // The planner's own folds see no halves.
  if (is_half(values->type) && !has_callee(folding.fold)) {
    Folding in_floats = folding;
    in_floats.type = computed_type(folding.type);
    NodePtr node = fold_node(in_floats, cast_node(values, DType::float32, values->target));
    return is_half(folding.type) ? cast_node(node, folding.type, node->target) : node;
  }
  NodePtr node = pending_node(folding.op, folding.type, folding.shape, values->target);
  node->payload = payload::Reduction{folding.fold, folding.axes};
  node->callee = folding.callee;
  node->operands.push_back(values);
  if (folding.fold == Fold::dot) node->operands.push_back(factors);
  if (finds_position(folding.fold)) node->operands.push_back(positions(folding, *values));
  if (divides(folding.fold)) {
    const double divisor = static_cast<double>(folding.length) - static_cast<double>(folding.ddof);
    node->operands.push_back(scalar_node(std::max(divisor, 0.0)));
  }
  return finish(std::move(node));
}

Array<> make_reduction(Fold fold, const ArrayBase& array, const Axes& axes, KeepDims keep,
                       Spread spread) {
  if (tag_of(array) != Tag::none) {
    return fold_tagged(fold, array, true, [&](Fold each, const Array<>& plain) {
      return make_reduction(each, plain, axes, keep, spread);
    });
  }
  check_type(name_of(fold), fold, array.dtype());
  Folding folding = reduction_of(name_of(fold), fold, node_of(array), axes, keep);
  folding.ddof = spread.ddof;
  return expand(folding, untagged(array));
}

NodePtr reduce_with(std::string_view operation, std::shared_ptr<const Callee> function,
                    bool is_reorderable, const NodePtr& values, const Axes& axes, KeepDims keep) {
  return fold_with(reduction_of(operation, Fold::left, *values, axes, keep), std::move(function),
                   is_reorderable, values);
}

NodePtr scan_with(std::string_view operation, std::shared_ptr<const Callee> function,
                  bool is_reorderable, const NodePtr& values, std::int64_t axis) {
  const Shape& shape = values->shape;
  const std::size_t along = checked_axis(operation, axis, shape);
  if (shape[along] == 1) return values;
  return fold_with({Op::scan, Fold::left, values->type, shape, AxisSet{1} << along, shape[along]},
                   std::move(function), is_reorderable, values);
}

}  // namespace onepass::detail::inline frontend
