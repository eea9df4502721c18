#include "data/formula/constants.hpp"

#include <algorithm>

#include "ir/core/arithmetic.hpp"
#include "ir/kernel/apply.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline data::formula {
namespace {

template <class T>
bool is_within(Whole value) {
  return value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
}

/// Throws on overflow. The least value is refused too, so that every `Whole` can be negated.
Whole checked(bool overflows, const Whole& result) {
  Whole negated = 0;
  if (overflows || __builtin_sub_overflow(Whole{0}, result, &negated))
    throw LimitError("the integer goes over the limit of 2**127; write one side as a float");
  return result;
}

Whole plus(Whole a, Whole b) { return checked(__builtin_add_overflow(a, b, &a), a); }
Whole times(Whole a, Whole b) { return checked(__builtin_mul_overflow(a, b, &a), a); }

Whole raised(Whole base, Whole exponent) {
  Whole result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = times(result, base);
    if (exponent > 1) base = times(base, base);
  }
  return result;
}

/// A number that would overflow or underflow stays a float.
Scalar scalar_beside_half(const Term& constant, DType half) {
  const Scalar single = scalar_beside(constant, DType::float32);
  const std::optional<double> real = real_of(constant);
  if (!real) return single;
  const auto narrowed = [&]<class T>(T rounded) -> Scalar {
    const bool is_normal =
        std::isfinite(+rounded) && std::abs(*real) >= std::numeric_limits<T>::min();
    return is_normal || rounded == *real || std::isnan(*real) ? rounded : single;
  };
  return half == DType::float16 ? narrowed(float16(*real)) : narrowed(bfloat16(*real));
}

}  // namespace

std::optional<Whole> whole_of(const Term& term) {
  if (const auto* whole = term.as<Whole>()) return *whole;
  const auto* scalar = term.as<Scalar>();
  if (scalar != nullptr && scalar->type == DType::bool_) return Whole{scalar->bits};
  return std::nullopt;
}

std::optional<double> real_of(const Term& term) {
  if (const std::optional<Whole> whole = whole_of(term)) return static_cast<double>(*whole);
  const auto* scalar = term.as<Scalar>();
  if (scalar != nullptr && scalar->type == DType::float64) return from_bits<double>(scalar->bits);
  return std::nullopt;
}

Scalar scalar_beside(const Term& constant, DType peer) {
  if (is_half(peer)) return scalar_beside_half(constant, peer);
  const bool is_single = part_of(peer) == DType::float32;
  if (const auto* scalar = constant.as<Scalar>()) {
    if (!is_single || scalar->type == DType::bool_) return *scalar;
    const std::complex narrow(static_cast<float>(from_bits<double>(scalar->bits)),
                              static_cast<float>(from_bits<double>(scalar->imaginary_bits)));
    return is_complex(scalar->type) ? Scalar(narrow) : Scalar(narrow.real());
  }
  const Whole value = std::get<Whole>(constant);
  if (is_single) return static_cast<float>(value);
  if (!is_integral(peer)) return static_cast<double>(value);
  if (peer != DType::bool_ && size_of(peer) <= 4 && is_within<std::int32_t>(value))
    return static_cast<std::int32_t>(value);
  if (is_within<std::uint64_t>(value) && (peer == DType::uint64 || value > INT64_MAX))
    return static_cast<std::uint64_t>(value);
  if (is_within<std::int64_t>(value)) return static_cast<std::int64_t>(value);
  raise<LimitError>("the integer {} does not fit in 64 bits; write it as a float", value);
}

std::optional<Whole> exactly(Op op, std::span<const Term> operands) {
  const std::optional<Whole> first = whole_of(operands.front());
  const std::optional<Whole> last = whole_of(operands.back());
  if (!first || !last) return std::nullopt;
  if (info(op).typing == Typing::bitwise && operands[0].is_bool()) return std::nullopt;
  const Whole a = *first;
  const Whole b = *last;
  const bool overshoots = b != 0 && a % b != 0 && (a < 0) != (b < 0);
  switch (op) {
    case Op::promote: return a;
    case Op::negate: return -a;
    case Op::abs: return a < 0 ? -a : a;
    case Op::add: return plus(a, b);
    case Op::subtract: return plus(a, -b);
    case Op::multiply: return times(a, b);
    case Op::floor_divide: return b == 0 ? 0 : a / b - (overshoots ? 1 : 0);
    case Op::mod: return b == 0 ? 0 : a % b + (overshoots ? b : 0);
    case Op::pow: return b >= 0 ? std::optional(raised(a, b)) : std::nullopt;
    case Op::bit_not: return plus(-a, -1);
    case Op::bit_and: return checked(false, a & b);
    case Op::bit_or: return a | b;
    case Op::bit_xor: return checked(false, a ^ b);
    case Op::shift_left: return a == 0 || b < 0 ? 0 : times(a, raised(2, b));
    case Op::shift_right: return a >> (b < 0 || b > 127 ? 127 : b);
    default: return std::nullopt;
  }
}

Term fold_constants(Op op, std::span<const Scalar> operands) {
  Builder builder;
  std::vector<Value> inputs;
  for (const Scalar& operand : operands) inputs.push_back(builder.constant(operand));
  const Value result = apply(op, inputs, true);
  Scalar folded;
  folded.type = result.type();
  if (is_complex(folded.type)) {
    builder.statement(Op::result, {apply(Op::real, {result})}, 0);
    builder.statement(Op::result, {apply(Op::imag, {result})}, 1);
  } else {
    builder.statement(Op::result, {result}, 0);
  }

  // Evaluate the instructions here, since the simplifier does not fold what differs between
  // targets, such as sin(1).
  const Function function = split_complex(builder.finish());
  std::vector<Bits> values(function.size());
  for (Id id = 0; id < function.size(); ++id) {
    const Instruction& instruction = function[id];
    std::array<Bits, 3> in{};
    std::ranges::transform(instruction.inputs(), in.begin(), [&](Id each) { return values[each]; });
    if (instruction.op == Op::constant) {
      values[id] = instruction.immediate;
    } else if (instruction.op == Op::result) {
      (instruction.immediate == 0 ? folded.bits : folded.imaginary_bits) = in[0];
    } else {
      values[id] = evaluator(instruction.op, function[instruction.operands[0]].type,
                             instruction.type)(in[0], in[1], in[2]);
    }
  }
  if (is_unsigned(folded.type)) return Whole{folded.bits};
  if (is_signed(folded.type))
    return Whole{from_bits<std::int64_t>(convert_bits(folded.bits, folded.type, DType::int64))};
  return folded;
}

}  // namespace onepass::detail::inline data::formula
