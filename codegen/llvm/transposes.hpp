// Between memory, where each lane's fields lie together, and registers, which hold one field of all
// lanes. Each *window* of memory has the fields of a few lanes. Shuffles of two registers then
// double the lanes and halve the fields, until one field is left:
//
//   x0 y0 x1 y1   x2 y2 x3 y3   ->   x0 x1 x2 x3   y0 y1 y2 y3
#pragma once

#include "codegen/llvm/simd.hpp"

namespace onepass::detail::inline codegen {

struct Interleaved {
  /// An integer as wide as the fields.
  llvm::Type* element;
  /// By field: its distance in elements from the lowest.
  std::span<const int> offsets;
  /// The distance from one lane to the next if it is known, and otherwise 0.
  std::int64_t step;
  /// Gives the address of a lane's lowest field.
  llvm::function_ref<llvm::Value*(unsigned lane)> address;
};

/// A vector for each field. It reads nothing below the lowest element or above the highest.
llvm::SmallVector<llvm::Value*> load_interleaved(Simd& b, const Interleaved& memory);
/// Writes nothing between the fields.
void store_interleaved(Simd& b, const Interleaved& memory, llvm::ArrayRef<llvm::Value*> fields);

}  // namespace onepass::detail::inline codegen
