// The formulas of formulas.hpp, each fused by hand. Which version is fastest depends on the
// machine.
#pragma once

#include <cstdint>
#include <vector>

namespace onepass::bench::by_hand {

struct Version {
  const char* name;
  /// The results start on cache lines, and `size` is a multiple of 64.
  void (*run)(const float* const* inputs, float* const* results, std::int64_t size);
};

std::vector<Version> distance();
std::vector<Version> softmax();
std::vector<Version> stencil();
std::vector<Version> black_scholes();

}  // namespace onepass::bench::by_hand
