// Values, each in the cheapest form that its variation allows.
#include <llvm/IR/Module.h>

#include <cstddef>

#include "codegen/llvm/body.hpp"
#include "codegen/llvm/entry.hpp"

namespace onepass::detail::inline codegen {
namespace {

llvm::Value* from_word(Simd& b, llvm::Value* word, DType type) {
  if (type == DType::bool_) return b.CreateIsNotNull(word);
  return b.CreateBitCast(b.CreateTrunc(word, b.getIntNTy(bit_width(type))), b.scalar_type(type));
}

llvm::Value* argument(Simd& b, const Frame& frame, llvm::Type* type, std::uint64_t slot) {
  return b.CreateLoad(type, b.CreateConstGEP1_64(b.getInt64Ty(), frame.arguments, slot));
}

/// The address of a scratch slot, less `scratch_origin` elements, so that the slot takes the same
/// indices as any other buffer.
llvm::Value* scratch_base(Simd& b, const Frame& frame, const Instruction& scratch) {
  llvm::Value* slot = argument(b, frame, b.getInt64Ty(), scratch.immediate);
  llvm::Value* offset = b.CreateSub(b.CreateMul(slot, frame.read(b, offsetof(Tile, slot_bytes))),
                                    b.CreateMul(frame.read(b, offsetof(Tile, scratch_origin)),
                                                b.getInt64(size_of(scratch.type))));
  llvm::Value* base = b.CreateLoad(b.getPtrTy(), frame.field(b, offsetof(Tile, scratch)));
  return b.CreateGEP(b.getInt8Ty(), base, offset);
}

llvm::Value* table(Simd& b, const Function& body, const Instruction& instruction) {
  // A small table is loaded as two whole registers.
  constexpr std::size_t least_words = 16;
  std::vector<std::uint64_t> words = words_of_table(body, instruction);
  words.resize(std::max(words.size(), least_words));
  llvm::Constant* data = llvm::ConstantDataArray::get(b.getContext(), words);
  return new llvm::GlobalVariable(*b.GetInsertBlock()->getModule(), data->getType(), true,
                                  llvm::GlobalValue::PrivateLinkage, data, "table");
}

llvm::Value* step_of(Simd& b, const Instruction& instruction, Lanes x, Lanes y) {
  llvm::Type* type = b.scalar_type(instruction.type);
  const auto step = [&](Lanes z) {
    return z.step != nullptr ? z.step : llvm::ConstantInt::get(type, 0);
  };
  switch (instruction.op) {
    case Op::add: return b.CreateAdd(step(x), step(y));
    case Op::subtract: return b.CreateSub(step(x), step(y));
    case Op::cast: return b.CreateZExtOrTrunc(x.step, type);
    default: return x.step != nullptr ? b.CreateMul(x.step, y.value) : b.CreateMul(y.step, x.value);
  }
}

Lanes arithmetic(Simd& b, const Function& body, const Instruction& instruction, Variation variation,
                 const Frame& frame) {
  const std::span<const Id> in = instruction.inputs();
  const Lanes first = frame.values[in[0]];
  const bool is_varying = variation == Variation::varying;

  // An index is far below 2^53, so one exact conversion serves all lanes.
  if (is_varying && instruction.op == Op::cast && body[in[0]].op == Op::index &&
      is_floating(instruction.type)) {
    llvm::Value* indices = b.CreateFAdd(b.splat(b.CreateSIToFP(first.value, b.getDoubleTy())),
                                        b.lane_numbers(b.getDoubleTy()));
    return {b.CreateFPCast(indices, b.value_type(instruction.type, true))};
  }

  llvm::SmallVector<llvm::Value*, 3> operands;
  for (const Id operand : in) {
    const Lanes x = frame.values[operand];
    const bool picks_whole_vector = instruction.op == Op::where && operands.empty();
    operands.push_back(is_varying && !picks_whole_vector ? b.to_vector(x) : x.value);
  }
  llvm::Value* value = emit_arithmetic(b, instruction, body[in[0]].type, operands);
  if (is_varying || variation == Variation::uniform) return {value};
  return {value, step_of(b, instruction, first, frame.values[in.back()])};
}

llvm::Value* load(Simd& b, const Function& body, const Instruction& instruction,
                  Variation variation, const Frame& frame, llvm::Value* active) {
  // A uniform load needs no mask: code runs only while some lane is active, and that lane needs the
  // element.
  if (variation == Variation::uniform) active = nullptr;
  return emit_load(b, place_of(b, body, instruction, frame, active), instruction.immediate);
}

}  // namespace

Place place_of(Simd& b, const Function& body, const Instruction& access, const Frame& frame,
               llvm::Value* active) {
  const auto [memory, index, guard, d, e] = access.operands;
  if (access.op == Op::load && guard != no_id) {
    const Lanes allowed = frame.values[guard];
    active = active != nullptr ? b.CreateAnd(active, b.to_vector(allowed)) : allowed.value;
  }
  const auto row = frame.rows->find({memory, index});
  if (row == frame.rows->end())
    return {body[memory], frame.values[memory].value, frame.values[index], active};
  const auto [start, offset] = row->second;
  llvm::Value* x = offset == 0 ? frame.x : b.CreateAdd(frame.x, b.getInt64(offset));
  return {body[memory], start, {x, frame.values[index].step}, active};
}

Lanes emit_value(Simd& b, const Function& body, const Instruction& instruction, Variation variation,
                 const Frame& frame, llvm::Value* active) {
  const std::uint64_t immediate = instruction.immediate;
  llvm::Value* unit_step = variation == Variation::uniform ? nullptr : b.getInt64(1);
  switch (instruction.op) {
    case Op::constant: return {from_word(b, b.getInt64(immediate), instruction.type)};
    case Op::parameter:
      return {from_word(b, argument(b, frame, b.getInt64Ty(), immediate), instruction.type)};
    case Op::buffer: return {argument(b, frame, b.getPtrTy(), immediate)};
    case Op::scratch: return {scratch_base(b, frame, instruction)};
    case Op::word: return {};
    case Op::table: return {table(b, body, instruction)};
    case Op::index: return {immediate == 0 ? frame.x : frame.y, unit_step};
    case Op::lane: return {b.getInt64(0), unit_step};
    case Op::load: return {load(b, body, instruction, variation, frame, active)};
    default: return arithmetic(b, body, instruction, variation, frame);
  }
}

}  // namespace onepass::detail::inline codegen
