// Philox4x32-10, from Salmon et al., "Parallel Random Numbers: As Easy as 1, 2, 3" (2011). It keeps
// no state, so every element of an array can find its own bits.
#pragma once

#include <array>

#include "ir/kernel/builder.hpp"

namespace onepass::detail::inline ir {

/// Each 32-bit word is the low half of a uint64, whose high half is ignored. Vector units multiply
/// words in this layout into 64-bit products, so no lanes have to be shuffled between rounds.
std::array<Value, 4> philox(std::array<Value, 4> counter, std::array<Value, 2> key);

/// The halves of a uint64, each as a uint64.
Value low_half(Value x);
Value high_half(Value x);

}  // namespace onepass::detail::inline ir
