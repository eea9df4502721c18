#include "draft.hpp"

#include <numeric>
#include <onepass/detail/signature.hpp>

#include "frontend/language/twin.hpp"
#include "plain_signs.hpp"

namespace onepass::fuzz {
namespace {

using K = Step::Kind;
using test::common_shape;

std::int64_t length_of(const slice& range, std::int64_t extent) {
  const std::int64_t shift = range.step < 0 ? -1 : 0;
  const auto place = [&](std::int64_t bound) {
    return std::clamp(bound < 0 ? bound + extent : bound, shift, extent + shift);
  };
  const std::int64_t start = place(range.start.value_or(range.step > 0 ? 0 : extent));
  const std::int64_t stop = place(range.stop.value_or(range.step > 0 ? extent : -extent - 1));
  return std::max<std::int64_t>(0, (stop - start + range.step - 1 - 2 * shift) / range.step);
}

/// Nothing if a plain number is refused.
std::optional<DType> accepted_type(Op op, std::span<const Number> in) {
  try {
    return result_type(op, in);
  } catch (const Refused&) {
    return std::nullopt;
  }
}

}  // namespace

std::int64_t count_of(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

Named Draft::add(Step step, bool is_whole) {
  step.name = static_cast<int>(program_.size());
  results_.push_back(
      {step.name, step.type, step.shape, is_whole || detail::is_integral(step.type)});
  program_.push_back(std::move(step));
  return results_.back();
}

Named Draft::rearranged(Step step, const Shape& shape) {
  const Named source = results_[step.operands[0].name];
  step.type = source.type;
  step.shape = shape;
  return add(std::move(step), source.is_whole);
}

Named Draft::input(DType type, const Shape& shape) {
  const int kind = dice_.below(12);
  const bool counts = type != DType::bool_ && detail::size_of(type) >= 4;
  if (kind == 0 && counts) return add({K::arange, {}, type, shape}, true);
  if (kind == 1) return add({K::full, {{.number = dice_.number(type)}}, type, shape});
  if (kind >= 6) return noise(type, shape, dice_.one_of({2, 20, 100, 30'000}));

  Step step{.kind = K::input, .type = type, .shape = shape, .is_column_major = dice_.one_in(6)};
  if (kind < 4) step.palette = test::edge_values(type);
  for (int i = dice_.between(2, 6); i > 0; --i) step.palette.push_back(dice_.number(type).value);
  if (kind == 5 && detail::is_floating(type)) step.palette.push_back(test::not_a_number);
  return add(step);
}

Named Draft::noise(DType type, const Shape& shape, std::int64_t limit) {
  return add({.kind = K::input,
              .type = type,
              .shape = shape,
              .amount = limit,
              .is_column_major = dice_.one_in(6)},
             true);
}

Named Draft::apply(Op op, std::vector<Operand> operands) {
  std::vector<DType> types;
  std::vector<Number> in;
  Shape shape;
  bool is_whole = op == Op::add || op == Op::subtract || op == Op::where || op == Op::floor;
  for (const Operand& operand : operands) {
    types.push_back(operand.is_array() ? results_[operand.name].type : operand.number.type);
    in.push_back({{types.back(), operand.number.value}, false, !operand.is_array()});
    if (operand.is_array()) shape = common_shape(shape, results_[operand.name].shape);
    is_whole &=
        operand.is_array() ? results_[operand.name].is_whole : detail::is_integral(types.back());
  }
  const detail::Signature signature = detail::signature(op, types, false);
  // No bound is promised for the error of complex maths functions.
  const bool is_loose = (has(op, detail::trait::library) || op == Op::sqrt || op == Op::abs) &&
                        detail::is_complex(signature.operand);
  const std::optional<DType> type = accepted_type(op, in);
  if (signature.refusal == detail::Refusal::none && !is_loose && type)
    return add({.kind = K::apply, .operands = operands, .type = *type, .shape = shape, .op = op},
               is_whole);
  for (Operand& operand : operands) {
    operand =
        operand.is_array() ? cast(results_[operand.name], DType::int32) : number(dice_.below(40));
  }
  return apply(op, operands);
}

Named Draft::cast(const Named& x, DType type) {
  if (x.type == type) return x;
  if (detail::is_complex(x.type) && !detail::is_complex(type))
    return cast(apply(dice_.one_of({Op::real, Op::imag}), {x}), type);
  return add({K::cast, {x}, type, x.shape}, x.is_whole);
}

Named Draft::bit_cast(const Named& x, DType type) {
  return add({.kind = K::cast, .operands{x}, .type = type, .shape = x.shape, .op = Op::bit_cast});
}

Shape Draft::shape_of(const Shape& shape, const test::Picks& picks) {
  Shape result;
  const std::int64_t* extent = shape.begin();
  for (const test::Pick& pick : picks) {
    if (std::holds_alternative<detail::NewAxis>(pick)) {
      result.push_back(1);
      continue;
    }
    if (const auto* range = std::get_if<slice>(&pick)) result.push_back(length_of(*range, *extent));
    ++extent;
  }
  for (; extent != shape.end(); ++extent) result.push_back(*extent);
  return result;
}

Named Draft::index(const Named& x, const test::Picks& picks) {
  return rearranged({.kind = K::index, .operands{x}, .picks = picks}, shape_of(x.shape, picks));
}

Named Draft::reshape(const Named& x, const Shape& shape) {
  // With an open extent, it still fits once the input has shrunk.
  Shape open = shape;
  if (!shape.empty() && x.size() > 0) *std::ranges::max_element(open) = -1;
  return rearranged({.kind = K::reshape, .operands{x}, .list = open}, shape);
}

Named Draft::broadcast(const Named& x, const Shape& shape) {
  return x.shape == shape ? x : rearranged({K::broadcast, {x}}, shape);
}

Named Draft::assign(const Named& x, const test::Picks& picks, const Named& values,
                    const std::vector<Operand>& positions, bool catches) {
  Step step{K::assign, {x, cast(values, x.type)}, x.type, x.shape};
  step.amount = catches ? 1 : 0;
  step.picks = picks;
  step.operands.insert(step.operands.end(), positions.begin(), positions.end());
  return add(step, x.is_whole && values.is_whole);
}

Named Draft::concatenate(const std::vector<Named>& parts, int axis) {
  Step step{.kind = K::concatenate, .type = parts[0].type, .shape = parts[0].shape, .axis = axis};
  step.shape[axis] = 0;
  for (const Named& part : parts) {
    step.operands.push_back(cast(part, step.type));
    step.shape[axis] += part.shape[axis];
  }
  return add(step, std::ranges::all_of(parts, &Named::is_whole));
}

Named Draft::roll(const Named& x, const Shape& shifts, int axis) {
  return rearranged({.kind = K::roll, .operands{x}, .list = shifts, .axis = axis}, x.shape);
}

Named Draft::pad(const Named& x, const Shape& widths) {
  Shape shape = x.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] += widths[2 * axis] + widths[2 * axis + 1];
  const Operand value{.number{detail::part_of(x.type), Exact(dice_.below(2))}};
  return rearranged({.kind = K::pad, .operands{x, value}, .list = widths, .amount = dice_.below(5)},
                    shape);
}

std::vector<Named> Draft::begin_loop(Step::Loop loop, const Operand& count,
                                     const std::vector<Operand>& state) {
  Step step{.kind = K::begin, .operands{count}, .type = DType::int64, .loop = loop};
  step.operands.insert(step.operands.end(), state.begin(), state.end());
  std::vector<Named> inner{add(step)};
  for (int i = 0; i < std::ssize(state); ++i) {
    const Named x =
        state[i].is_array() ? results_[state[i].name] : Named{-1, state[i].number.type, {}, false};
    inner.push_back(
        add({.kind = K::state, .operands{inner[0]}, .type = x.type, .shape = x.shape, .axis = i},
            x.is_whole));
  }
  return inner;
}

std::vector<Named> Draft::end_loop(const Named& counter, const std::vector<Named>& next) {
  Step step{K::end, {counter}};
  step.operands.insert(step.operands.end(), next.begin(), next.end());
  const Named end = add(step);
  for (int name = counter.name; name <= end.name; ++name) hidden_.insert(name);
  std::vector<Named> last;
  for (const Named& x : next) {
    const auto place = static_cast<int>(last.size());
    last.push_back(
        add({.kind = K::result, .operands{end}, .type = x.type, .shape = x.shape, .axis = place},
            x.is_whole));
  }
  return last;
}

Program Draft::finish() {
  std::vector<Operand> wanted;
  for (const Step& step : program_) {
    if (!step.has_result() || step.kind == K::memory || hidden_.contains(step.name)) continue;
    const bool is_extra = step.kind != K::input && dice_.one_in(12);
    if (is_extra || is_last_use(program_, step.name, step.name)) wanted.push_back({step.name});
  }
  dice_.shuffle(wanted);
  Step together{K::eval, wanted};
  std::erase_if(together.operands, [&](const Operand& x) { return may_fail_.contains(x.name); });
  if (together.operands.size() > 1 && (wanted.size() > 5 || !dice_.one_in(3))) add(together);
  for (const Operand& result : wanted) add({K::read, {result}});
  return std::move(program_);
}

}  // namespace onepass::fuzz
