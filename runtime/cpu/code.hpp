#pragma once

#include "codegen/llvm/compiler.hpp"

namespace onepass::detail {

/// The bodies, ready to run on this processor: from the disk cache, or else compiled.
LoadedCode code_for(std::span<const Function> bodies, Lineup lineup);

}  // namespace onepass::detail
