// Runs a suite on the target that ONEPASS_TARGET names.
#include <doctest/doctest.h>

#include <cstdlib>
#include <iostream>
#include <string_view>

#include "support/cuda_driver.hpp"

int main(int argc, char** argv) {
  // A suite that is killed must not take its messages with it.
  std::cout << std::unitbuf;
  // Tests count compilations, and leave the user's cache alone.
  setenv("ONEPASS_CACHE_LIMIT", "0", 0);
  const char* target = std::getenv("ONEPASS_TARGET");
  if (target != nullptr && std::string_view(target).starts_with("cuda")) {
    if (const int status = onepass::test::set_up_cuda(); status != 0) return status;
  }
  return doctest::Context(argc, argv).run();
}
