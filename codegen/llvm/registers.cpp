// Emits arithmetic one register at a time. LLVM does one operation on all registers of a value
// before the next operation, so the temporaries of all registers are live at once. Taking each
// register through a whole sequence of arithmetic keeps a loop's state from being spilled, and the
// processor overlaps the sequences by itself.
#include <llvm/IR/InlineAsm.h>

#include <utility>

#include "codegen/llvm/body.hpp"

namespace onepass::detail::inline codegen {
namespace {

/// Emits a use of the value that costs nothing. Otherwise LLVM would sink a loop's next state past
/// the exit test, and keep its more numerous operands live instead.
void pin(Simd& b, llvm::Value* value) {
  llvm::FunctionType* type = llvm::FunctionType::get(b.getVoidTy(), {value->getType()}, false);
  b.CreateCall(llvm::InlineAsm::get(type, "", "X", /*hasSideEffects=*/true), {value});
}

bool is_assigned(const Function& body, Id value) {
  return std::ranges::any_of(body.code, [&](const Instruction& each) {
    return each.op == Op::assign && each.operands[1] == value;
  });
}

}  // namespace

void emit_by_register(Simd& b, const Function& body, std::span<const Id> values, Frame& frame) {
  const unsigned length = b.isa.vector_bits / b.lane_bits;
  Simd narrow(b.getContext(), b.isa, length, b.lane_bits);
  narrow.SetInsertPoint(b.GetInsertBlock());
  std::vector<llvm::SmallVector<llvm::Value*, 4>> parts(values.size());
  for (unsigned first = 0; first < b.lanes; first += length) {
    Frame part = frame;
    for (std::size_t i = 0; i < values.size(); ++i) {
      for (const Id operand : body[values[i]].inputs()) {
        if (std::ranges::binary_search(values, operand)) continue;
        const Lanes whole = frame.values[operand];
        part.values[operand].value = whole.is_varying()
                                         ? b.slice(whole.value, first, length)
                                         : b.in_lane(whole, body[operand].type, b.getInt32(first));
      }
      part.values[values[i]] = emit_value(narrow, body, body[values[i]], Variation::varying, part);
      // The value may have taken a branch.
      b.SetInsertPoint(narrow.GetInsertBlock());
      parts[i].push_back(part.values[values[i]].value);
      const DType type = body[values[i]].type;
      if (is_floating(type) && std::cmp_equal(bit_width(type), b.lane_bits) &&
          is_assigned(body, values[i]))
        pin(narrow, parts[i].back());
    }
  }
  for (std::size_t i = 0; i < values.size(); ++i)
    frame.values[values[i]] = {b.concatenate(parts[i])};
}

}  // namespace onepass::detail::inline codegen
