// The library opens the driver once, and a failed device stays failed. So a test that steers the
// stand-in driver runs in a process of its own, on machines with a GPU too.
#pragma once

#include "cuda_sim/control.hpp"
#include "support/test.hpp"

namespace onepass::test {

/// Starts this program again for the current test case, with the stand-in as its driver and these
/// variables (`NAME=value`) set, and runs `body` there. The default target there is the CPU, or the
/// interpreter in a build without it. A test case may call this once.
void on_stand_in(const std::vector<std::string>& variables, const std::function<void()>& body);

inline void on_stand_in(const std::function<void()>& body) { on_stand_in({}, body); }

/// For such a body.
cuda_sim::Control& stand_in();

/// Makes device 0 an H100, for which the library compiles to cubin.
inline constexpr const char* as_h100 = "ONEPASS_SIM_CAPABILITY=9.0";

}  // namespace onepass::test
