#pragma once

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

/// A phase holds all the code up to the barriers that it is sure to reach. After each of many
/// conditional ones, that would be all the rest. So this adds a barrier between such regions now
/// and then, where no thread could tell.
Function join_conditional_barriers(const Function& thread);

}  // namespace onepass::detail::inline ir
