// The stages of kernels that treat each element by itself.
#pragma once

#include "codegen/cuda/printer.hpp"

namespace onepass::detail::inline codegen {

/// Prints `THREADS`, `TILE` and a function `stage_N` for each body, and sets the sizes in `source`.
void print_elementwise(const Kernel& kernel, std::string_view parameters, CudaStages& source,
                       Code& code);

}  // namespace onepass::detail::inline codegen
