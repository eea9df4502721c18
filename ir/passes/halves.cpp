// Halves only store numbers, so all that is done with them becomes work on floats and integers.
#include <algorithm>

#include "ir/kernel/builder.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline ir {
namespace {

/// The bits of a half as a uint32, and back.
Value word_of(Value half) { return half.as(DType::uint16).to(DType::uint32); }
Value half_of(Value word, DType type) { return word.to(DType::uint16).as(type); }

/// Drops so many low bits, and rounds to the nearest, with ties to even.
Value without_low_bits(Value word, int count) {
  const Value is_odd = shifted_right(word, count) & word.like(1);
  return shifted_right(word + word.like((1 << (count - 1)) - 1) + is_odd, count);
}

// Rounding *to odd* sets the last bit of an inexact result. That result is then no tie for a type
// of fewer digits, so the second rounding gives what a single one would.

/// A 64-bit integer as a double, rounded to odd.
Value odd_double(Value integer) {
  const Value near = integer.to(DType::float64);
  const Value low = integer & integer.like(0x7FF);
  const Value odd = (integer ^ low) | ((low + low.like(0x7FF)) & low.like(0x800));
  return select(primitive(Op::abs, {near}) < near.like(0x1p53), near, odd.to(DType::float64));
}

/// A double as a float, rounded to odd.
Value odd_float(Value x) {
  const Value near = x.to(DType::float32);
  const Value back = near.to(DType::float64);
  const Value went_up = primitive(Op::abs, {x}) < primitive(Op::abs, {back});
  const Value truncated = near.as(DType::uint32) - went_up.to(DType::uint32);
  return (truncated | (back != x).to(DType::uint32)).as(DType::float32);
}

Value float_from_half(Value half) {
  if (half.type() == DType::float16) return half.to(DType::float32);
  return shifted_left(word_of(half), 16).as(DType::float32);
}

Value half_from_float(Value x, DType type) {
  if (type == DType::float16) return x.to(type);
  const Value word = x.as(DType::uint32);
  const Value quiet_nan = shifted_right(word, 16) | word.like(0x40);
  return half_of(select(x != x, quiet_nan, without_low_bits(word, 16)), type);
}

/// A float that rounds to the same half as `x` does.
Value float_for_half(Value x, DType half) {
  if (x.type() == DType::float64) return odd_float(x);
  // An integer that a float cannot hold is far beyond the greatest float16.
  if (half == DType::float16 || widens(x.type(), DType::float32)) return x.to(DType::float32);
  return odd_float(size_of(x.type()) == 8 ? odd_double(x) : x.to(DType::float64));
}

/// The difference between the exponents' biases, in the place of a float's exponent.
constexpr double float16_offset = (127 - 15) << 23;

Value float_from_float16_bits(Value word) {
  const Value size = word & word.like(0x7FFF);
  const Value offset = word.like(float16_offset);
  const Value normal = shifted_left(size, 13) + offset;
  const Value count = size.to(DType::int32).to(DType::float32);
  const Value subnormal = (count * count.like(0x1p-24)).as(DType::uint32);
  const Value large = select(size < size.like(0x7C00), normal, normal + offset);
  return (shifted_left(word ^ size, 16) | select(size < size.like(0x400), subnormal, large))
      .as(DType::float32);
}

Value float16_bits_from_float(Value x) {
  const Value size = primitive(Op::abs, {x});
  const Value word = size.as(DType::uint32);
  const Value normal = without_low_bits(word - word.like(float16_offset), 13);
  // The last place of 0.5 is that of the subnormal numbers, so the addition does the rounding.
  const Value subnormal = (size + x.like(0.5)).as(DType::uint32) & word.like(0x7FF);
  const Value quiet_nan = (shifted_right(word, 13) & word.like(0x3FF)) | word.like(0x7E00);
  const Value beyond = select(x != x, quiet_nan, word.like(0x7C00));
  return shifted_right(x.as(DType::uint32) ^ word, 16) |
         select(size < x.like(0x1p-14), subnormal, select(size < x.like(0x1p16), normal, beyond));
}

/// Copies the function. `rewrite` replaces the instructions that take or give a half.
template <class Rewrite>
Function with_halves_rewritten(const Function& function, const Rewrite& rewrite) {
  if (std::ranges::none_of(function.code, is_half, &Instruction::type)) return function;
  Builder builder;
  std::vector<Id> copies(function.size());
  for (Id id = 0; id < function.size(); ++id) {
    Instruction instruction = function[id];
    bool has_half = is_half(instruction.type);
    for (Id& operand : instruction.inputs()) {
      has_half |= is_half(function[operand].type);
      operand = copies[operand];
    }
    copies[id] = (has_half ? rewrite(builder, instruction) : builder.add(instruction)).id;
  }
  return builder.finish();
}

}  // namespace

Function lower_halves(const Function& function) {
  return with_halves_rewritten(function, [](Builder& builder, Instruction instruction) {
    const Op op = instruction.op;
    if (op != Op::cast && (op == Op::where || info(op).typing >= Typing::given))
      return builder.add(instruction);
    for (Id& operand : instruction.inputs()) {
      const Value x{&builder, operand};
      if (is_half(x.type())) operand = float_from_half(x).id;
    }
    const DType type = instruction.type;
    instruction.type = computed_type(type);
    const Value x =
        op == Op::cast ? Value{&builder, instruction.operands[0]} : builder.add(instruction);
    return is_half(type) ? half_from_float(float_for_half(x, type), type) : x.to(type);
  });
}

Function emulate_float16(const Function& function) {
  return with_halves_rewritten(function, [](Builder& builder, const Instruction& instruction) {
    if (instruction.op != Op::cast) return builder.add(instruction);
    const Value x{&builder, instruction.operands[0]};
    return is_half(x.type()) ? float_from_float16_bits(word_of(x))
                             : half_of(float16_bits_from_float(x), DType::float16);
  });
}

}  // namespace onepass::detail::inline ir
