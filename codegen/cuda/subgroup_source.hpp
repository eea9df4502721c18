// The stages of kernels that loop over rows. A subgroup is part of a warp, a warp, a whole block,
// or a column of a block's threads.
#pragma once

#include "codegen/cuda/printer.hpp"

namespace onepass::detail::inline codegen {

/// Prints `THREADS`, `TILE` and a function `stage_N` for each body, and sets the sizes in `source`.
void print_subgroups(const Kernel& kernel, std::string_view parameters, CudaStages& source,
                     Code& code);

}  // namespace onepass::detail::inline codegen
