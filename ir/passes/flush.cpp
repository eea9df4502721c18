#include <algorithm>

#include "ir/kernel/builder.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline ir {
namespace {

bool flushes(const Instruction& instruction) { return instruction.has_flag(flag::flush_denormals); }

Value flushed(Value x) {
  if (x.type() != DType::float32 && x.type() != DType::float64) return x;
  const Value least_normal = x.like(x.type() == DType::float32 ? 0x1p-126 : 0x1p-1022);
  return select(primitive(Op::abs, {x}) < least_normal, primitive(Op::copysign, {x.like(0), x}), x);
}

}  // namespace

Function flush_in_software(const Function& function) {
  if (std::ranges::none_of(function.code, flushes)) return function;
  Builder builder;
  std::vector<Value> copies;
  copies.reserve(function.size());
  for (Instruction instruction : function.code) {
    const bool is_flushed = flushes(instruction);
    instruction.flags &= ~flag::flush_denormals;
    for (Id& operand : instruction.inputs()) {
      const Value copy = copies[operand];
      operand = (is_flushed && !flushes(function[operand]) ? flushed(copy) : copy).id;
    }
    const Value result = builder.add(instruction);
    copies.push_back(is_flushed ? flushed(result) : result);
  }
  return number_values(builder.finish());
}

bool flushes_throughout(const Function& function) {
  return std::ranges::any_of(function.code, flushes) &&
         std::ranges::all_of(function.code, [&](const Instruction& instruction) {
           return flushes(instruction) || !computes_with_floats(function, instruction);
         });
}

}  // namespace onepass::detail::inline ir
