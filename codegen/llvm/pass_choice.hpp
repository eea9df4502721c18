// Some of LLVM's passes take quadratic time, and a C++ loop can unroll to any length. Some take a
// fifth of the time for a small kernel, and find nothing to do there.
#pragma once

#include <llvm/IR/Module.h>

#include <span>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline codegen {

/// Has the module's context leave out the passes that do not pay for these bodies.
void choose_passes(llvm::Module& module, std::span<const Function> bodies);

}  // namespace onepass::detail::inline codegen
