#include "frontend/functions/support.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/eval/requirements.hpp"

namespace onepass::detail::inline frontend {

void Operand::hold(const ArrayBase& array, Kind kind) {
  node_of(array);
  node_ = handle_of(array);
  tag_ = tag_of(array);
  kind_ = kind;
}

Array<> Operand::operator*() const {
  if (kind_ == Kind::number) return Array<>(make_full("full", {}, number_));
  const Array<> array(node_, tag_);
  return array.to(kind_ == Kind::list ? default_target() : array.target());
}

TargetOf::TargetOf(std::initializer_list<Operand> operands) : outer_(local_default_target) {
  std::optional<Target> found;
  for (const Operand& operand : operands) {
    if (!operand || operand.kind_ != Operand::Kind::array) continue;
    found = found ? preferred(*found, operand.node_->target) : operand.node_->target;
  }
  target_ = found.value_or(default_target());
  local_default_target = &target_;
}

TargetOf::~TargetOf() { local_default_target = outer_; }

namespace numpy {

void require_rank(std::string_view function, std::string_view argument, const ArrayBase& x,
                  Int least, Int most) {
  if (rank_of(x) >= least && rank_of(x) <= most) return;
  const Int limit = rank_of(x) < least ? least : most;
  raise<ShapeError>("{}: {} has shape {}, and must have {}{} {}", function, argument,
                    to_string(x.shape()),
                    least == most    ? ""
                    : limit == least ? "at least "
                                     : "at most ",
                    limit, limit == 1 ? "axis" : "axes");
}

void require_real(std::string_view function, std::string_view argument, const ArrayBase& x) {
  if (!is_complex(x.dtype())) return;
  raise<TypeError>("{}: {} is {}, which has no order; use real, imag or abs first", function,
                   argument, name_of(x.dtype()));
}

void require_integers(std::string_view function, std::string_view argument, const ArrayBase& x) {
  if (is_integral(x.dtype()) && x.dtype() != DType::bool_) return;
  raise<TypeError>("{}: {} must be integers, not {}", function, argument, name_of(x.dtype()));
}

Shape broadcast_of(std::string_view function, const Shape& a, const Shape& b) {
  if (std::optional<Shape> both = broadcast(a, b)) return *both;
  raise<ShapeError>(
      "{}: the shapes {} and {} do not broadcast; from the last axis backwards, extents must be "
      "equal or 1",
      function, to_string(a), to_string(b));
}

std::size_t choice_of(std::string_view function, std::string_view argument, Word word,
                      std::initializer_list<Word> choices) {
  const auto* found = std::ranges::find(choices, word);
  if (found != choices.end()) return found - choices.begin();
  raise<ValueError>("{}: {} is {:?}, and must be one of {}", function, argument, word,
                    fmt::join(choices, ", "));
}

Array<> provided(const Array<>& condition, const std::string& message, const Array<>& result) {
  const Array<> zero = checked_positions(!all(condition), 1, requirement(message));
  return with_tag(where(zero == 0, untagged(result), untagged(result)), tag_of(result));
}

Array<> constant(Scalar number, DType type) { return (*Operand(number)).astype(type); }

Array<> filled(const ArrayBase& x, DType type, const Shape& shape, Scalar number) {
  return Array<>(constant_node(type, shape, x.target(), number));
}

Array<> counting(Int count, Int trailing_axes) {
  return with_trailing_axes(arange(count), trailing_axes);
}

Array<> fitted_to(std::string_view function, const Operand& values, const Array<>& x) {
  if (const Scalar* number = values.number()) {
    element_node(function, *number, x.dtype());
  } else {
    require_widening(function, (*values).dtype(), x.dtype());
  }
  const bool stands_for_time = values.number() != nullptr && may_hold_missing_time(tag_of(x));
  const Array<> converted = in_type(*values, x.dtype());
  return with_tag(converted, stands_for_time ? tag_of(x) : tag_of(converted));
}

Array<> inexact(const Array<>& x) { return x.astype(result_of(Fold::mean, x.dtype())); }

Array<> beside(DType type, std::string_view function, std::string_view argument, const Array<>& x) {
  if (is_complex(x.dtype()) && !is_complex(type)) {
    raise<TypeError>("{}: {} is {}, but the result is {}; make the first array complex too",
                     function, argument, name_of(x.dtype()), name_of(type));
  }
  return inexact(x);
}

Array<> as_numbers(const Array<>& x) { return tag_of(x) == Tag::condition ? untagged(x) : x; }

Array<> viewed(const Array<>& x, const Layout& layout) {
  return {view_node(handle_of(x), layout), tag_of(x)};
}

Array<> along(const Array<>& x, Int axis, const Index& index) {
  std::vector<Index> indices(axis, slice());
  indices.push_back(index);
  return x(indices);
}

Array<> with_trailing_axes(const Array<>& x, Int count) {
  Shape shape = x.shape();
  for (Int i = 0; i < count; ++i) shape.push_back(1);
  return x.reshape(shape);
}

Array<> looked_up(const Array<>& table, const Array<>& positions) {
  return {make_lookup(table, positions), tag_of(table)};
}

Array<> looked_up_along(const Array<>& x, const Array<>& positions, Int axis) {
  const Shape shape = x.shape();
  const Shape strides = row_major_strides(shape);
  Array<> places = strides[axis] > 1 ? positions * strides[axis] : positions;
  for (Int other = 0; other < rank_of(x); ++other) {
    if (other != axis && shape[other] != 1)
      rebind(places, places + counting(shape[other], rank_of(x) - 1 - other) * strides[other]);
  }
  return looked_up(x.flatten(), places);
}

}  // namespace numpy
}  // namespace onepass::detail::inline frontend
