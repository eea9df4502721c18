// The smallest use of onepass: a function of numbers becomes a function of arrays.
#include <onepass/onepass.hpp>
#include <vector>

#include "command_line.hpp"

using namespace onepass;

namespace {

bool multiply_arrays(int size, Target target) {
  const auto multiply =
      vectorize<float(float, float)>([](auto a, auto b) { return a * b; }, target);

  const Array<float> a = linspace<float>(0, 1, size);
  const Array<float> b = linspace<float>(10, 20, size);
  const Array<float> c = multiply(a, b);  // Lazy: it runs when it is first read.
  fmt::print("a     = {:.4g}\nb     = {:.4g}\na * b = {:.4g}\n", a, b, c);

  std::vector<float> expected = a.to_vector();
  const std::vector<float> factors = b.to_vector();
  for (int i = 0; i < size; ++i) expected[i] *= factors[i];
  return c.to_vector() == expected;
}

}  // namespace

int main(int argc, char** argv) {
  int size = 10'000'000;
  return run_example(argc, argv,
                     {"Multiplies two arrays with a vectorized function.",
                      {{"--size", &size, "elements in each array"}},
                      [&](Target target) { return multiply_arrays(size, target); }});
}
