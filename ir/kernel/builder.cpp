#include "ir/kernel/builder.hpp"

#include <algorithm>
#include <cstring>

#include "ir/core/arithmetic.hpp"

namespace onepass::detail::inline ir {
namespace {

Value compare(Op op, Value a, Value b) { return a.builder->add(op, DType::bool_, {a, b}); }

}  // namespace

DType Value::type() const { return builder->function()[id].type; }

Value Value::like(double number) const {
  return builder->add(Op::constant, type(), {},
                      convert_bits(to_bits(number), DType::float64, type()));
}

Value Value::to(DType type) const {
  return type == this->type() ? *this : builder->add(Op::cast, type, {*this});
}

Value Value::as(DType type) const {
  const DType own = this->type();
  // The passes see through a cast between integers.
  if (own == type || (is_integral(own) && is_integral(type))) return to(type);
  if (is_complex(own)) {
    const auto part = [&](Op which) {
      return builder->add(which, DType::float32, {*this}).as(DType::uint32).to(DType::uint64);
    };
    const Value low = part(Op::real);
    const Value high = part(Op::imag);
    return (low | primitive(Op::shift_left, {high, high.like(32)})).as(type);
  }
  if (!is_complex(type)) return builder->add(Op::bit_cast, type, {*this});
  const Value word = as(DType::uint64);
  const Value high = primitive(Op::shift_right, {word, word.like(32)});
  return builder->add(
      Op::make_complex, type,
      {word.to(DType::uint32).as(DType::float32), high.to(DType::uint32).as(DType::float32)});
}

Value Builder::add(Instruction instruction) {
  const bool rounds = !is_integral(instruction.type) && info(instruction.op).typing < Typing::given;
  const bool is_update = instruction.op == Op::update;
  if (mode_.fast_math && (rounds || is_update)) instruction.flags |= flag::fast_math;
  if (mode_.flush_denormals && (is_update || computes_with_floats(function_, instruction)))
    instruction.flags |= flag::flush_denormals;
  function_.code.push_back(instruction);
  return {this, function_.size() - 1};
}

Value Builder::add(Op op, DType type, std::initializer_list<Value> operands,
                   std::uint64_t immediate) {
  Instruction instruction{.op = op, .type = type, .immediate = immediate};
  std::ranges::transform(operands, instruction.operands.begin(), &Value::id);
  return add(instruction);
}

Value Builder::constant(Scalar scalar) {
  const DType part = part_of(scalar.type);
  const Value real = add(Op::constant, part, {}, scalar.bits);
  if (!is_complex(scalar.type)) return real;
  return add(Op::make_complex, scalar.type,
             {real, add(Op::constant, part, {}, scalar.imaginary_bits)});
}

Value Builder::table(DType type, std::span<const std::byte> elements) {
  Value last;
  for (std::size_t at = 0; at < elements.size(); at += sizeof(Bits)) {
    Bits word = 0;
    std::memcpy(&word, &elements[at], std::min(sizeof word, elements.size() - at));
    last = add(Op::word, DType::uint64, {last}, word);
  }
  return add({Op::table,
              type,
              flag::read_only,
              {last.id, no_id, no_id, no_id, no_id},
              elements.size() / size_of(type)});
}

std::vector<Value> Builder::inline_call(const Function& callee, std::span<const Value> arguments) {
  std::vector<Value> results;
  std::vector<Id> copies(callee.size(), no_id);
  for (Id id = 0; id < callee.size(); ++id) {
    Instruction instruction = callee[id];
    for (Id& operand : instruction.inputs()) operand = copies[operand];
    if (instruction.op == Op::parameter) {
      copies[id] = arguments[instruction.immediate].to(instruction.type).id;
    } else if (instruction.op == Op::result) {
      results.push_back({this, instruction.operands[0]});
    } else {
      copies[id] = add(instruction).id;
    }
  }
  return results;
}

Value primitive(Op op, std::initializer_list<Value> operands) {
  const Value first = *operands.begin();
  return first.builder->add(op, first.type(), operands);
}

Value operator+(Value a, Value b) { return primitive(Op::add, {a, b}); }
Value operator-(Value a, Value b) { return primitive(Op::subtract, {a, b}); }
Value operator*(Value a, Value b) { return primitive(Op::multiply, {a, b}); }
Value operator/(Value a, Value b) { return primitive(Op::divide, {a, b}); }
Value operator%(Value a, Value b) { return primitive(Op::modulo, {a, b}); }
Value operator&(Value a, Value b) { return primitive(Op::bit_and, {a, b}); }
Value operator|(Value a, Value b) { return primitive(Op::bit_or, {a, b}); }
Value operator^(Value a, Value b) { return primitive(Op::bit_xor, {a, b}); }
Value operator-(Value a) { return primitive(Op::negate, {a}); }
Value shifted_left(Value x, int count) { return primitive(Op::shift_left, {x, x.like(count)}); }
Value shifted_right(Value x, int count) { return primitive(Op::shift_right, {x, x.like(count)}); }
Value operator~(Value boolean) { return boolean ^ boolean.like(1); }
Value operator==(Value a, Value b) { return compare(Op::equal, a, b); }
Value operator!=(Value a, Value b) { return compare(Op::not_equal, a, b); }
Value operator<(Value a, Value b) { return compare(Op::less, a, b); }
Value operator<=(Value a, Value b) { return compare(Op::less_equal, a, b); }

Value select(Value condition, Value a, Value b) {
  return a.builder->add(Op::where, a.type(), {condition, a, b});
}

}  // namespace onepass::detail::inline ir
