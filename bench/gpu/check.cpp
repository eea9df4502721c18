// onepass_gpu_check [FEATURE]
//
// Computes a feature's results on device 0 and on the interpreter, and fails if they differ.
// Without an argument, it lists the features.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <onepass/onepass.hpp>
#include <stdexcept>

#include "bench/gpu/features.hpp"

namespace onepass::bench {
namespace {

Table as_table(const Array<>& array) {
  Table table;
  table.set("values", array.to(Target::interpreter).flatten());
  return table;
}

/// Says how a result from the card is wrong, or nothing if it is right.
std::string difference(const Array<>& found, const Array<>& expected, double tolerance) {
  if (found.target() != Target::cuda) return fmt::format("it is on {}", found.target());
  if (found.shape() != expected.shape())
    return fmt::format("its shape is {}, and {} is expected", found.shape(), expected.shape());
  const Comparison comparison =
      compare(as_table(found), as_table(expected), {.rtol = tolerance, .atol = tolerance});
  return comparison.equal() ? "" : comparison.to_string();
}

bool check(std::string_view name) {
  const auto feature = std::ranges::find(features(), name, &Feature::name);
  if (feature == features().end())
    throw std::invalid_argument(fmt::format("there is no feature {}", name));
  const std::vector<Array<>> expected = feature->compute(Target::interpreter);
  const std::vector<Array<>> found = feature->compute(Target::cuda);
  eval(found);

  bool is_right = true;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const std::string wrong = difference(found[i], expected[i], feature->tolerance);
    if (!wrong.empty()) fmt::print("result {} is wrong: {}\n", i, wrong);
    is_right &= wrong.empty();
  }
  return is_right;
}

}  // namespace
}  // namespace onepass::bench

int main(int argc, char** argv) {
  // The expected results must owe nothing to the card.
  setenv("ONEPASS_TARGET", "interpreter", 1);
  try {
    if (argc > 1) return onepass::bench::check(argv[1]) ? EXIT_SUCCESS : EXIT_FAILURE;
    for (const auto& feature : onepass::bench::features()) fmt::print("{}\n", feature.name);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return EXIT_FAILURE;
  }
}
