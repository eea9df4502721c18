// Turns off LLVM passes that do not pay. Some take quadratic time, and a traced C++ loop can unroll
// to any length. Others take a fifth of the compile time of a small kernel, and find nothing to do
// in it.
#pragma once

#include <llvm/IR/Module.h>

#include <span>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline codegen {

/// Has the module's context leave out the passes that do not pay for these bodies.
void choose_passes(llvm::Module& module, std::span<const Function> bodies);

}  // namespace onepass::detail::inline codegen
