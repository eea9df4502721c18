// The smallest grid kernel, and the two ways to launch one.
#include <onepass/onepass.hpp>
#include <vector>

#include "command_line.hpp"

using namespace onepass;

namespace {

void increment(View<double> a) {
  auto i = grid<1>();
  if_(i < a.size(), [&] { a[i] += 1; });  // The last block may reach past the end.
}

bool increment_twice(int size, Target target) {
  const auto kernel = jit(increment, target);
  Array<double> a = arange<double>(size);

  constexpr int threads = 256;
  const int blocks = (size - 1) / threads + 1;
  kernel[{blocks, threads}](a);  // As in CUDA.
  kernel.over(size)(a);          // Exactly this many threads, in blocks of the library's choosing.
  fmt::print("{}\n", a);

  std::vector<double> expected(size);
  for (int i = 0; i < size; ++i) expected[i] = i + 2.0;
  return a.to_vector() == expected;
}

}  // namespace

int main(int argc, char** argv) {
  int size = 10'000'000;
  return run_example(argc, argv,
                     {"Adds 1 to each element of an array in place, twice, with a grid kernel.",
                      {{"--size", &size, "elements in the array"}},
                      [&](Target target) { return increment_twice(size, target); }});
}
