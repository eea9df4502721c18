#include "codegen/llvm/simd.hpp"

#include <llvm/IR/MDBuilder.h>

#include <algorithm>
#include <numeric>

namespace onepass::detail::inline codegen {

llvm::Type* Simd::scalar_type(DType type) {
  if (type == DType::bool_) return getInt1Ty();
  if (type == DType::float32) return getFloatTy();
  return type == DType::float64 ? getDoubleTy() : getIntNTy(bit_width(type));
}

llvm::Type* Simd::value_type(DType type, bool is_varying) {
  if (!is_varying) return scalar_type(type);
  return vector_of(type == DType::bool_ ? getIntNTy(mask_bits_) : scalar_type(type));
}

llvm::Type* Simd::memory_type(DType type) {
  return type == DType::bool_ ? getInt8Ty() : scalar_type(type);
}

llvm::Value* Simd::lane_numbers(llvm::Type* element) const {
  llvm::SmallVector<llvm::Constant*, 32> numbers;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    numbers.push_back(element->isIntegerTy() ? llvm::ConstantInt::get(element, lane)
                                             : llvm::ConstantFP::get(element, lane));
  }
  return llvm::ConstantVector::get(numbers);
}

llvm::Value* Simd::to_vector(Lanes x) {
  if (x.is_varying()) return x.value;
  llvm::Type* type = x.value->getType();
  const bool is_bool = type->isIntegerTy(1);
  // Splat in the block that defines the scalar, so that the splat stays out of any later loop.
  // Bools that change from row to row are too many for that.
  const InsertPointGuard guard(*this);
  auto* definition = llvm::dyn_cast<llvm::Instruction>(x.value);
  if (definition != nullptr && definition->getParent() != GetInsertBlock() &&
      (type->isFloatingPointTy() || (is_bool && definition->getParent()->isEntryBlock()))) {
    SetInsertPoint(definition->getParent()->getTerminator());
  }
  if (is_bool) return splat(CreateSExt(x.value, getIntNTy(mask_bits_)));
  if (x.step == nullptr) return splat(x.value);
  return CreateAdd(splat(x.value), CreateMul(splat(x.step), lane_numbers(type)));
}

llvm::Value* Simd::in_lane(Lanes x, DType type, llvm::Value* lane) {
  if (x.is_uniform()) return x.value;
  if (x.is_varying()) {
    llvm::Value* element = CreateExtractElement(x.value, lane);
    return type == DType::bool_ ? CreateIsNotNull(element) : element;
  }
  return CreateAdd(x.value, CreateMul(x.step, CreateZExtOrTrunc(lane, x.step->getType())));
}

llvm::Value* Simd::to_mask(llvm::Value* bits) {
  if (!bits->getType()->isVectorTy()) return bits;
  return CreateSExt(bits, value_type(DType::bool_, true));
}

llvm::Value* Simd::to_bits(llvm::Value* mask) {
  return mask->getType()->isIntOrIntVectorTy(1) ? mask : CreateIsNeg(mask);
}

llvm::Value* Simd::packed(llvm::Value* mask) {
  return CreateBitCast(to_bits(mask), getIntNTy(length_of(mask)));
}

llvm::Value* Simd::fold(llvm::Value* mask, llvm::Instruction::BinaryOps op) {
  for (unsigned half = lanes / 2; half * mask_bits_ >= isa.vector_bits; half /= 2) {
    mask = CreateBinOp(op, slice(mask, 0, half), slice(mask, half, half));
  }
  return packed(mask);
}

llvm::Value* Simd::first_lane(llvm::Value* packed_mask) {
  llvm::Value* bits = CreateZExt(packed_mask, getIntNTy(std::max(32U, lanes)));
  return CreateTrunc(CreateBinaryIntrinsic(llvm::Intrinsic::cttz, bits, getTrue()), getInt32Ty());
}

llvm::Value* Simd::first_lanes(llvm::Value* count) {
  if (isa.is_avx512) {
    llvm::Value* bits = CreateLShr(getInt64(~std::uint64_t{0}), CreateSub(getInt64(64), count));
    return CreateBitCast(CreateTrunc(bits, getIntNTy(lanes)), vector_of(getInt1Ty()));
  }
  llvm::Type* type = getIntNTy(mask_bits_);
  return to_mask(CreateICmpSLT(lane_numbers(type), splat(CreateTrunc(count, type))));
}

llvm::Value* Simd::slice(llvm::Value* vector, unsigned first, unsigned count) {
  if (count == length_of(vector)) return vector;
  llvm::SmallVector<int, 32> picks(count);
  std::iota(picks.begin(), picks.end(), first);
  return CreateShuffleVector(vector, picks);
}

llvm::Value* Simd::concatenate(llvm::SmallVectorImpl<llvm::Value*>& parts) {
  while (parts.size() > 1) {
    llvm::SmallVector<int, 32> picks(2 * std::size_t{length_of(parts[0])});
    std::iota(picks.begin(), picks.end(), 0);
    for (std::size_t i = 0; i < parts.size() / 2; ++i)
      parts[i] = CreateShuffleVector(parts[2 * i], parts[2 * i + 1], picks);
    parts.resize(parts.size() / 2);
  }
  return parts[0];
}

llvm::BasicBlock* Simd::new_block(const llvm::Twine& name) {
  return llvm::BasicBlock::Create(getContext(), name, GetInsertBlock()->getParent());
}

llvm::AllocaInst* Simd::new_local(llvm::Type* type) {
  llvm::BasicBlock& entry = GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

void Simd::branch_unlikely(llvm::Value* condition, llvm::BasicBlock* rare,
                           llvm::BasicBlock* usual) {
  CreateCondBr(condition, rare, usual, llvm::MDBuilder(getContext()).createUnlikelyBranchWeights());
}

llvm::Value* Simd::either(llvm::Value* condition, llvm::function_ref<llvm::Value*()> then,
                          llvm::function_ref<llvm::Value*()> otherwise, bool is_rare) {
  llvm::BasicBlock* first = new_block("then");
  llvm::BasicBlock* second = new_block("otherwise");
  llvm::BasicBlock* join = new_block("join");
  if (is_rare) {
    branch_unlikely(condition, first, second);
  } else {
    CreateCondBr(condition, first, second);
  }
  const auto arm = [&](llvm::BasicBlock*& block, llvm::function_ref<llvm::Value*()> emit) {
    SetInsertPoint(block);
    llvm::Value* value = emit();
    block = GetInsertBlock();
    CreateBr(join);
    return value;
  };
  llvm::Value* a = arm(first, then);
  llvm::Value* b = arm(second, otherwise);
  SetInsertPoint(join);
  if (a->getType()->isVoidTy()) return a;
  llvm::PHINode* joined = CreatePHI(a->getType(), 2);
  joined->addIncoming(a, first);
  joined->addIncoming(b, second);
  return joined;
}

}  // namespace onepass::detail::inline codegen
