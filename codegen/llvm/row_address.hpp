// Finds the accesses that walk along a row, so that the row's address is computed once. One index
// then serves all of them, and LLVM's slow search for induction variables is not needed.
#pragma once

#include <optional>
#include <vector>

#include "ir/passes/divergence.hpp"

namespace onepass::detail::inline codegen {

/// An index as `x + offset`, plus terms that are fixed for the row. Accesses that differ only in
/// `offset` share a register.
struct RowAddress {
  std::vector<Id> terms;
  std::uint64_t offset = 0;
};

/// Returns nothing if the access's index has another form.
std::optional<RowAddress> row_address(const Function& body, const Divergence& divergence,
                                      const Instruction& access);

/// Whether the body has no loop, and each access has a `RowAddress` or stays in one place.
bool walks_rows(const Function& body, const Divergence& divergence);

}  // namespace onepass::detail::inline codegen
