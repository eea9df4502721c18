// NumPy's functions that give one array, from `flip` to `quantile`.
// <onepass/detail/function_table.hpp> lists them with their parameters.
#pragma once

#include <onepass/detail/function_overloads.hpp>

namespace onepass {

ONEPASS_ARRAY_FUNCTIONS(ONEPASS_PLAIN, ONEPASS_WITH_OPTIONS, ONEPASS_REDUCING)

}  // namespace onepass
