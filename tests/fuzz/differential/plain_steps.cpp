#include "plain_steps.hpp"

#include <algorithm>
#include <onepass/detail/signature.hpp>

#include "plain_code.hpp"
#include "plain_signs.hpp"
#include "plain_writes.hpp"

namespace onepass::fuzz {
namespace {

using test::Twin;
using K = Step::Kind;

/// Plain C++ is slower even than the interpreter.
constexpr std::int64_t most_elements = 2500;

/// An array's element is left at 0.
std::vector<Number> numbers_of(const Step& step, const std::vector<Array<>>& arrays) {
  std::vector<Number> numbers;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Operand& operand = step.operands[i];
    numbers.push_back(operand.is_array() ? Number{{arrays[i].dtype()}}
                                         : Number{operand.number, false, true});
  }
  return numbers;
}

std::optional<Reading> result_by_value(const Step& step, std::vector<Number> numbers,
                                       const std::vector<Twin>& in) {
  const std::optional<Typed> first = by_value(step.op, numbers, step.is_untyped);
  if (!first) return std::nullopt;
  Reading result{.step = step.name, .type = first->type};
  for (const Twin& x : in) result.shape = test::common_shape(result.shape, x.shape);
  std::vector<Values> columns;
  columns.reserve(in.size());
  for (const Twin& x : in) columns.push_back(x.broadcast_to(result.shape).values);
  for (std::size_t row = 0; row < columns[0].size(); ++row) {
    for (std::size_t i = 0; i < in.size(); ++i) numbers[i].value = columns[i][row];
    result.values.push_back(by_value(step.op, numbers, step.is_untyped).value_or(*first).value);
  }
  return result;
}

std::optional<Twin> apply(Op op, std::vector<Twin>& in) {
  if (std::ranges::count(test::binary_operators, op) > 0) return in[0].apply(op, in[1]);
  if (op == Op::where) {
    const DType type = detail::common(std::array{in[1].type, in[2].type}, false);
    return in[0].choose(in[1].astype(type), in[2].astype(type));
  }
  if (std::ranges::count(test::unary_operators, op) + std::ranges::count(test::bit_counts, op) == 0)
    return std::nullopt;
  Twin result = in[0];
  result.type = test::oracle(op, {in[0].type}).value_or(Typed{}).type;
  for (Exact& x : result.values) x = test::oracle_value(op, {in[0].type, x});
  return result;
}

Twin with_same_bits(Twin x, DType type) {
  for (Exact& value : x.values) value = test::oracle_bit_cast(value, x.type, type);
  x.type = type;
  return x;
}

Twin call(const Code& code, const std::vector<Twin>& in) {
  Twin result = in[0] + in[1];
  result.type = code.variables.back();
  std::ranges::transform(
      in[0].broadcast_to(result.shape).values, in[1].broadcast_to(result.shape).values,
      result.values.begin(),
      [&](Exact a, Exact b) { return plain_call(code, {in[0].type, a}, {in[1].type, b}); });
  return result;
}

Twin fold(const Step& step, const Twin& x) {
  test::Picks picks(step.axis + 1, slice());
  const auto layer = [&](std::int64_t i) {
    picks.back() = slice(i, i + 1);
    return x[picks].astype(step.code.variables[0]);
  };
  Twin result = layer(0);
  for (std::int64_t i = 1; i < x.shape[step.axis]; ++i) {
    std::ranges::transform(result.values, layer(i).values, result.values.begin(),
                           [&](Exact a, Exact b) {
                             return plain_call(step.code, {result.type, a}, {result.type, b});
                           });
  }
  return result;
}

std::optional<Twin> twin_after(const Step& step, std::vector<Twin>& in) {
  const test::AxisList axes(step.list.begin(), step.list.end());
  switch (step.kind) {
    case K::update:
    case K::replace:
    case K::apply: return apply(step.op, in);
    case K::cast:
      if (detail::is_complex(step.type)) return std::nullopt;
      return step.op == Op::bit_cast ? with_same_bits(in[0], step.type) : in[0].astype(step.type);
    case K::index: return in[0][plain_picks(step, in)];
    case K::reshape: return in[0].reshape(step.list);
    case K::transpose: return in[0].transpose(axes);
    case K::broadcast: return in[0].broadcast_to(step.shape);
    case K::windows: return in[0].sliding_window(step.amount, step.axis);
    case K::take: return in[0].take(in[1], step.axis);
    case K::concatenate: return Twin::concatenate(in, step.axis);
    case K::stack: return Twin::stack(in, step.axis);
    case K::assign: in[0].assign(plain_picks(step, in), in[1]); return in[0];
    case K::roll:
    case K::pad: return plain_moved(step, in[0]);
    case K::put:
    case K::add_at: return plain_scattered(step, in);
    case K::reduce: return in[0].reduce(name_of(step.fold), axes, step.keeps_axes);
    case K::scan: return in[0].scan(name_of(step.fold), step.axis);
    case K::rolling: return in[0].rolling(name_of(step.fold), step.amount, step.axis);
    case K::call: return call(step.code, in);
    case K::fold: return fold(step, in[0]);
    case K::item: return in[0].reshape({-1})[{step.amount}];
    case K::copy:
    case K::copy_out: return in[0];
    default: return std::nullopt;
  }
}

}  // namespace

Twin twin_of(const Array<>& array) {
  return {array, "", array.dtype(), array.shape(), test::values_of(array)};
}

std::optional<Reading> plain_result(const Step& step, const std::vector<Array<>>& arrays) {
  const auto is_beyond = [](const Array<>& array) {
    return array.size() > most_elements || detail::is_complex(array.dtype());
  };
  if (step.ddof != 0 || std::ranges::any_of(arrays, is_beyond)) return std::nullopt;
  std::vector<Twin> in;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Typed& number = step.operands[i].number;
    in.push_back(step.operands[i].is_array() ? twin_of(arrays[i])
                                             : test::stored(number.type, {number.value}, {}));
  }
  if (step.kind == K::apply) {
    if (auto result = result_by_value(step, numbers_of(step, arrays), in)) return result;
  }
  std::optional<Twin> result = twin_after(step, in);
  if (!result) return std::nullopt;
  for (Exact& x : result->values) x = test::oracle_cast(x, result->type, result->type);
  return Reading{
      .step = step.name, .type = result->type, .shape = result->shape, .values = result->values};
}

std::string_view plain_refusal(const Step& step, const std::vector<Array<>>& arrays) {
  try {
    // Code with a table has no plain numbers to refuse, and these zeros might be bad indices.
    if (step.kind == K::call && step.code.constants.empty())
      plain_call(step.code, {DType::int32}, {DType::int32});
    if (step.kind != K::apply) return "";
    const std::optional<Typed> result =
        by_value(step.op, numbers_of(step, arrays), step.is_untyped);
    // A printed program names the type.
    if (step.is_untyped && (!result || result->type != step.type))
      throw Invalid("an untyped result has changed its type");
    return "";
  } catch (const Refused& refused) {
    return refused.error;
  }
}

}  // namespace onepass::fuzz
