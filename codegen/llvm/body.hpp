// Emits a body once for a vector of neighbouring threads, one in each lane: SPMD on SIMD.
#pragma once

#include <map>
#include <vector>

#include "codegen/llvm/simd.hpp"

namespace onepass::detail::inline codegen {

/// The state of a call that a body's instructions can see.
struct Frame {
  /// A `RowAddress`, with its terms added to the memory's address.
  struct Row {
    llvm::Value* start;
    std::uint64_t offset;
  };
  /// By memory and index.
  using Rows = std::map<std::pair<Id, Id>, Row>;

  llvm::Value* arguments = nullptr;
  llvm::Value* tile = nullptr;
  llvm::Value* x = nullptr;
  llvm::Value* y = nullptr;
  llvm::Value* streaming = nullptr;
  const Rows* rows = nullptr;
  /// Whether the checks with one result for the segment are known to pass, and so are left out.
  bool has_passed_checks = false;
  /// The value of each instruction, by its id.
  std::vector<Lanes> values;

  /// The address of the `Tile` member at this byte offset.
  llvm::Value* field(Simd& b, std::size_t offset) const {
    return b.CreateConstGEP1_64(b.getInt8Ty(), tile, offset);
  }
  llvm::Value* read(Simd& b, std::size_t offset) const {
    return b.CreateLoad(b.getInt64Ty(), field(b, offset));
  }
};

/// Emits an instruction other than control flow, a variable or a write. Its operands must be in
/// `frame`. `active` is as in `Place`.
Lanes emit_value(Simd& b, const Function& body, const Instruction& instruction, Variation variation,
                 const Frame& frame, llvm::Value* active = nullptr);

/// Where a load, store or atomic goes. A load's guard narrows the active lanes.
Place place_of(Simd& b, const Function& body, const Instruction& access, const Frame& frame,
               llvm::Value* active);

/// Emits the varying arithmetic in `values`, which is sorted: all of it for the first register's
/// lanes, then all of it for the next register's.
void emit_by_register(Simd& b, const Function& body, std::span<const Id> values, Frame& frame);

/// Emits the instructions of level `first` and of the levels inside it. With one lane, all values
/// are uniform.
void emit_body(Simd& b, const Function& body, const Divergence& divergence, Level first,
               Frame frame);

}  // namespace onepass::detail::inline codegen
