// From random bits to numbers of a distribution. Each of the four words has 32 bits, as the low
// half of a `uint64`.
#pragma once

#include <array>

#include "ir/kernel/builder.hpp"

namespace onepass::detail::inline frontend {

/// Takes one word for a float, and two for a double.
Value uniform_from(const std::array<Value, 4>& words, DType type);
/// Takes two words for a float, and four for a double.
Value normal_from(const std::array<Value, 4>& words, DType type);
/// A `uint64` below `range`, where 0 stands for 2^64.
Value integer_from(const std::array<Value, 4>& words, Value range);

}  // namespace onepass::detail::inline frontend
