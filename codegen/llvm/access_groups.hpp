// Interleaved accesses: loads, or stores, that lie a fixed distance apart in each lane, as the
// fields of a struct do. Moving them together and transposing beats a gather or scatter for each.
#pragma once

#include <vector>

#include "codegen/llvm/machine.hpp"
#include "ir/passes/divergence.hpp"

namespace onepass::detail::inline codegen {

struct AccessGroup {
  /// In the order of the code. Loads all happen at the first, and stores at the last.
  std::vector<Id> members;
  /// By member: its distance in elements from the lowest.
  std::vector<int> offsets;
};

/// The groups of two or more. With `has_passed_checks`, those made for each segment are left out
/// of the code, and so do not separate accesses.
std::vector<AccessGroup> find_access_groups(const Function& body, const Divergence& divergence,
                                            const Isa& isa, bool has_passed_checks);

}  // namespace onepass::detail::inline codegen
