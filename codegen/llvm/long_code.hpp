// Some of LLVM's passes take quadratic time, and a C++ loop can unroll to any length.
#pragma once

#include <llvm/IR/Module.h>

namespace onepass::detail {

/// If the module has a very long function, its context will leave those passes out.
void keep_compile_time_linear(llvm::Module& module);

}  // namespace onepass::detail
