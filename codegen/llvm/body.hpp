// One pass over a body for a group of neighbouring threads: SPMD on SIMD.
#pragma once

#include <vector>

#include "codegen/llvm/simd.hpp"

namespace onepass::detail::inline codegen {

/// The state of a call that a body's instructions can see.
struct Frame {
  llvm::Value* arguments = nullptr;
  llvm::Value* tile = nullptr;
  llvm::Value* x = nullptr;
  llvm::Value* y = nullptr;
  llvm::Value* streaming = nullptr;
  /// By instruction.
  std::vector<Lanes> values;

  /// The address of the `Tile` member at this byte offset.
  llvm::Value* field(Simd& b, std::size_t offset) const {
    return b.CreateConstGEP1_64(b.getInt8Ty(), tile, offset);
  }
  llvm::Value* read(Simd& b, std::size_t offset) const {
    return b.CreateLoad(b.getInt64Ty(), field(b, offset));
  }
};

/// Emits an instruction that is no control flow, variable or write, given its operands in `frame`.
/// `active` is as in `Place`.
Lanes emit_value(Simd& b, const Function& body, const Instruction& instruction, Variation variation,
                 const Frame& frame, llvm::Value* active = nullptr);

/// Emits varying arithmetic, given in order, for one register after another.
void emit_by_register(Simd& b, const Function& body, std::span<const Id> values, Frame& frame);

/// Emits the instructions from level `first` inwards. With one lane, all values are uniform.
void emit_body(Simd& b, const Function& body, const Divergence& divergence, Level first,
               Frame frame);

}  // namespace onepass::detail::inline codegen
