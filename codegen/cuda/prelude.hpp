// The definitions that generated CUDA code may call. A source gets only those that it uses.
#pragma once

#include <string>
#include <string_view>

namespace onepass::detail::inline codegen {

std::string cuda_prelude(std::string_view code);

}  // namespace onepass::detail::inline codegen
