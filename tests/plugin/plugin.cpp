// A plugin whose host knows nothing of onepass.
#include <cmath>
#include <cstdio>
#include <onepass/onepass.hpp>

namespace {

using namespace onepass;

/// The factor becomes a constant of the kernel, so each one needs code of its own.
bool computes(int factor) {
  const auto scale = vectorize<double(double)>([=](auto x) { return atan2(x, 3.0) * factor; });
  // Enough for the cpu target to start its threads.
  const int count = default_target() == Target::cpu ? 200'001 : 101;
  const std::vector<double> results = scale(arange<double>(count)).to_vector();
  for (int i = 0; i < count; ++i) {
    if (!(std::abs(results[i] - std::atan2(i, 3.0) * factor) < 1e-9)) return false;
  }
  return true;
}

/// The library's threads call the plugin's code.
bool runs_tasks(int factor) {
  const auto multiply = delayed([=](int x) { return x * factor; });
  return multiply(multiply(2)).compute() == 2 * factor * factor;
}

bool catches_errors() {
  try {
    eval(Array{1, 2, 3} + Array{1, 2});
  } catch (const ShapeError&) {
    return true;
  }
  return false;
}

}  // namespace

extern "C" bool plugin_works(int factor) {
  try {
    return computes(factor) && runs_tasks(factor) && catches_errors();
  } catch (const std::exception& error) {
    std::puts(error.what());
    return false;
  }
}
