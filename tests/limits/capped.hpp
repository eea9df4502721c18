#pragma once

#include <functional>

namespace onepass::test {

/// Both are far above what a test takes, and far below what it would without the limit.
struct Caps {
  int megabytes = 1024;
  int cpu_seconds = 20;
};

/// Runs the current test case again in a new process and an empty folder, and there calls `body`.
/// Going over a cap fails the test. The case's name must have no comma.
void capped(Caps caps, const std::function<void()>& body);

}  // namespace onepass::test
