// Shuffles and ballots. The lanes of the vector are those of one warp.
#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicsX86.h>

#include "codegen/llvm/simd.hpp"
#include "ir/kernel/grid.hpp"

namespace onepass::detail::inline codegen {
namespace {

/// Permutes words of 32 bits on AVX2 or AVX-512, whose instruction reaches only one register.
llvm::Value* permute_words(Simd& b, llvm::Value* words, llvm::Value* sources) {
  const unsigned length = b.isa.vector_bits / 32;
  const llvm::Intrinsic::ID instruction = b.isa.is_avx512
                                              ? llvm::Intrinsic::x86_avx512_permvar_si_512
                                              : llvm::Intrinsic::x86_avx2_permd;
  llvm::SmallVector<llvm::Value*, 4> parts;
  for (unsigned to = 0; to < b.lanes; to += length) {
    llvm::Value* picks = b.slice(sources, to, length);
    llvm::Value* part = nullptr;
    for (unsigned from = 0; from < b.lanes; from += length) {
      llvm::Value* picked =
          b.CreateIntrinsic(picks->getType(), instruction, {b.slice(words, from, length), picks});
      llvm::Value* is_earlier =
          b.CreateICmpSLT(picks, llvm::ConstantInt::get(picks->getType(), from));
      part = part == nullptr ? picked : b.CreateSelect(is_earlier, part, picked);
    }
    parts.push_back(part);
  }
  return b.concatenate(parts);
}

/// Narrow elements are widened to a word, and wide ones go in two.
llvm::Value* permute_in_registers(Simd& b, llvm::Value* vector, llvm::Value* sources) {
  const unsigned width = vector->getType()->getScalarSizeInBits();
  llvm::Value* bits = b.CreateBitCast(vector, b.vector_of(b.getIntNTy(width)));
  const auto low_word = [&](llvm::Value* x) {
    return b.CreateZExtOrTrunc(
        permute_words(b, b.CreateZExtOrTrunc(x, sources->getType()), sources), bits->getType());
  };
  llvm::Value* result = low_word(bits);
  if (width > 32) result = b.CreateOr(result, b.CreateShl(low_word(b.CreateLShr(bits, 32)), 32));
  return b.CreateBitCast(result, vector->getType());
}

/// Each lane gets the element of `vector` that `sources` names.
llvm::Value* permute(Simd& b, llvm::Value* vector, llvm::Value* sources) {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantDataVector>(sources)) {
    llvm::SmallVector<int, warp_size> picks;
    for (unsigned lane = 0; lane < b.lanes; ++lane)
      picks.push_back(static_cast<int>(known->getElementAsInteger(lane)));
    return b.CreateShuffleVector(vector, picks);
  }
  if (b.isa.vector_bits >= 256) return permute_in_registers(b, vector, sources);
  llvm::Type* element = vector->getType()->getScalarType();
  llvm::Value* spilled = b.new_local(vector->getType());
  b.CreateStore(vector, spilled);
  // The mask keeps idle lanes, whose sources may be anything, inside the vector.
  return b.CreateMaskedGather(vector->getType(),
                              b.CreateGEP(element, spilled, b.CreateAnd(sources, warp_size - 1)),
                              llvm::Align(element->getScalarSizeInBits() / 8));
}

}  // namespace

Lanes emit_shuffle(Simd& b, DType type, Lanes x, Lanes source, llvm::Value* members) {
  if (x.is_uniform()) return x;
  const bool is_broadcast = source.is_uniform();
  if (is_broadcast && members == nullptr) return {b.in_lane(x, type, source.value)};

  llvm::Value* own = b.to_vector(x);
  llvm::Value* sources = is_broadcast ? source.value : b.to_vector(source);
  llvm::Value* others =
      is_broadcast ? b.splat(b.in_lane(x, type, sources)) : permute(b, own, sources);
  if (members == nullptr) return {others};
  llvm::Value* bit = b.CreateShl(llvm::ConstantInt::get(sources->getType(), 1), sources);
  llvm::Value* exists =
      b.CreateIsNotNull(b.CreateAnd(bit, is_broadcast ? members : b.splat(members)));
  return {b.CreateSelect(exists, others, own)};
}

llvm::Value* emit_ballot(Simd& b, Lanes condition, llvm::Value* active) {
  llvm::Value* members = active != nullptr ? b.packed(active) : b.getInt32(UINT32_MAX);
  if (condition.is_uniform()) return b.CreateSelect(condition.value, members, b.getInt32(0));
  return b.CreateAnd(b.packed(condition.value), members);
}

}  // namespace onepass::detail::inline codegen
