// Kernels whose threads update the same elements.
#include <onepass/onepass.hpp>

#include "bench/harness/ratios.hpp"

namespace onepass::bench {
namespace {

constexpr std::int64_t update_count = 100'000'000;
constexpr int bin_count = 256;

std::vector<int> count_with_private_bins(const int* values) {
  std::vector<int> counts(bin_count);
  int* bins = counts.data();
#pragma omp parallel for reduction(+ : bins[ : bin_count])
  for (std::int64_t i = 0; i < update_count; ++i) ++bins[values[i]];
  return counts;
}

void kernel_histogram(benchmark::State& state) {
  const Array<int> values = (uniform<float>({update_count}, 1) * bin_count).astype<int>().copy();
  const auto count = jit([](View<const int> x, View<int> h) { h[x[grid<1>()]] += 1; });
  const auto ours = [&] {
    auto bins = zeros<int>({bin_count});
    count.over(update_count)(values, bins);
    return bins.to_vector();
  };
  const auto theirs = [&] { return count_with_private_bins(values.span().data()); };
  require_correct("onepass", ours() == theirs());

  const auto timings = race(state, {warm("onepass", ours), warm("OpenMP", theirs)});
  report_times("histogram kernel", timings[0], timings[1], at_most(1.5));
}
BENCHMARK(kernel_histogram)->Apply(rounds<11>);

}  // namespace
}  // namespace onepass::bench
