#pragma once

#include <map>
#include <string_view>

#include "machine/kernel.hpp"
#include "ptx/syntax.hpp"

namespace onepass::cuda_sim {

// The address of each of a module's .global and .const variables.
using GlobalAddresses = std::map<std::string_view, Word>;

Kernel translate(const ptx::Module& module, const ptx::Function& entry,
                 const GlobalAddresses& globals);

}  // namespace onepass::cuda_sim
