// NumPy's constants. They have a namespace of their own, since programs often have these names too.
#pragma once

#include <limits>
#include <numbers>

namespace onepass::constants {

inline constexpr double e = std::numbers::e;
inline constexpr double pi = std::numbers::pi;
inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

}  // namespace onepass::constants
