// What the parts of the emitter share. Only files in this folder include it.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <span>

#include "codegen/llvm/machine.hpp"
#include "ir/passes/divergence.hpp"

namespace onepass::detail::inline codegen {

/// One value across the lanes.
struct Lanes {
  /// A vector if the value is varying. Otherwise a scalar: that of lane 0.
  llvm::Value* value = nullptr;
  /// The step from lane to lane, if the value is consecutive or strided.
  llvm::Value* step = nullptr;

  [[nodiscard]] bool is_varying() const { return value->getType()->isVectorTy(); }
  [[nodiscard]] bool is_uniform() const { return step == nullptr && !is_varying(); }
};

inline unsigned length_of(const llvm::Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

/// An IR builder that knows the lane count.
///
/// A varying bool is a *mask*: all ones or all zeros in lanes as wide as the data. Without mask
/// registers, LLVM would pack a vector of i1 into bytes at every branch and unpack it again.
class Simd : public llvm::IRBuilder<> {
 public:
  Simd(llvm::LLVMContext& context, const Isa& isa, unsigned lanes, unsigned lane_bits)
      : IRBuilder(context),
        isa(isa),
        lanes(lanes),
        lane_bits(lane_bits),
        mask_bits_(isa.is_avx512 ? 1 : lane_bits) {}

  const Isa isa;
  const unsigned lanes;
  const unsigned lane_bits;
  /// In a masked step, the mask of the lanes that have an element. Lane 0 always has one.
  llvm::Value* present = nullptr;

  llvm::Type* scalar_type(DType type);
  /// The type of a value, and of an element in memory: they differ for bool.
  llvm::Type* value_type(DType type, bool is_varying);
  llvm::Type* memory_type(DType type);
  llvm::Type* vector_of(llvm::Type* element) const {
    return llvm::FixedVectorType::get(element, lanes);
  }

  llvm::Value* splat(llvm::Value* scalar) { return CreateVectorSplat(lanes, scalar); }
  /// 0, 1, 2, ...
  llvm::Value* lane_numbers(llvm::Type* element) const;
  llvm::Value* to_vector(Lanes x);
  /// The value in one lane; a bool comes as i1.
  llvm::Value* in_lane(Lanes x, DType type, llvm::Value* lane);

  /// Convert between masks and vectors of i1. Scalars are returned as they are.
  llvm::Value* to_mask(llvm::Value* bits);
  llvm::Value* to_bits(llvm::Value* mask);
  /// An integer with one bit for each lane.
  llvm::Value* packed(llvm::Value* mask);
  llvm::Value* any(llvm::Value* mask) { return CreateIsNotNull(fold(mask, llvm::Instruction::Or)); }
  llvm::Value* all(llvm::Value* mask) {
    return CreateIsNull(CreateNot(fold(mask, llvm::Instruction::And)));
  }
  llvm::Value* first_lane(llvm::Value* packed_mask);
  /// The mask of the first `count` lanes, which is an i64 from 1 to `lanes`.
  llvm::Value* first_lanes(llvm::Value* count);

  /// `count` lanes of a vector, starting at `first`.
  llvm::Value* slice(llvm::Value* vector, unsigned first, unsigned count);

  /// Concatenates vectors of equal length, whose number is a power of two. Overwrites `parts`.
  llvm::Value* concatenate(llvm::SmallVectorImpl<llvm::Value*>& parts);

  llvm::BasicBlock* new_block(const llvm::Twine& name);
  llvm::AllocaInst* new_local(llvm::Type* type);
  void branch_unlikely(llvm::Value* condition, llvm::BasicBlock* rare, llvm::BasicBlock* usual);

  /// if (condition) then(); else otherwise(); and their values joined, if they give any.
  llvm::Value* either(llvm::Value* condition, llvm::function_ref<llvm::Value*()> then,
                      llvm::function_ref<llvm::Value*()> otherwise, bool is_rare = false);

 private:
  /// Combines the mask's registers into one with `op`, and returns it `packed`.
  llvm::Value* fold(llvm::Value* mask, llvm::Instruction::BinaryOps op);

  unsigned mask_bits_;
};

/// Emits a stateless op. The operands are all scalars or all vectors, except that a `where` may
/// have a scalar condition. `from` is the type of the first operand.
llvm::Value* emit_arithmetic(Simd& b, const Instruction& instruction, DType from,
                             std::span<llvm::Value* const> operands);

/// Emits a maths function inline, for a scalar or a vector. Null if the op has no inline form.
llvm::Value* emit_polynomial(Simd& b, Op op, llvm::Value* x);

/// The target of a memory access: one element, or one for each lane.
struct Place {
  const Instruction& memory;
  llvm::Value* base;
  Lanes index;
  /// The lanes that take part: a mask, a scalar for all or none, or null for all.
  llvm::Value* active = nullptr;
};

/// Lanes that take no part get 0.
llvm::Value* emit_load(Simd& b, const Place& place, unsigned part);
/// `streaming` is an i1 that asks for a non-temporal store, or null if the store never is one.
void emit_store(Simd& b, const Place& place, std::span<const Lanes> parts, llvm::Value* streaming);
/// One access of an `AccessGroup`.
struct GroupedAccess {
  DType type;
  int offset;
};
/// Lanes that take no part get 0. The place is that of the first field.
llvm::SmallVector<llvm::Value*> emit_loads(Simd& b, const Place& place,
                                           std::span<const GroupedAccess> fields);
/// The place is that of the last field.
void emit_stores(Simd& b, const Place& place, std::span<const GroupedAccess> fields,
                 std::span<const Lanes> values);
/// Gives the old values, unless they are not used.
llvm::Value* emit_atomic(Simd& b, const Place& place, const Instruction& instruction,
                         std::span<const Lanes> operands);

/// `members` is null if every source is known to take part. `type` is not bool.
Lanes emit_shuffle(Simd& b, DType type, Lanes x, Lanes source, llvm::Value* members);
/// `active` is a mask, or null for all lanes.
llvm::Value* emit_ballot(Simd& b, Lanes condition, llvm::Value* active);

/// Adds the body to the module as an `Entry`.
void emit_entry(llvm::Module& module, const std::string& name, const Function& body, const Isa& isa,
                LaneMapping mapping);

}  // namespace onepass::detail::inline codegen
