// A sum over each block of a kernel: by `block_sum`, and by a tree in shared memory.
#include <onepass/onepass.hpp>

#include "bench/harness/ratios.hpp"

namespace onepass::bench {
namespace {

constexpr std::int64_t summed_count = 1 << 22;

Expr<int> sum_by_tree(Expr<int> x, int threads) {
  auto partial = shared<int>(threads);
  const auto t = thread_idx().x;
  partial[t] = x;
  for (int half = threads / 2; half > 0; half /= 2) {
    sync_threads();
    if_(t < half, [&] { partial[t] += partial[t + half]; });
  }
  return where(t == 0, partial[0], 0);
}

void kernel_block_sum(benchmark::State& state) {
  const auto threads = static_cast<int>(state.range(0));
  const std::int64_t blocks = summed_count / threads;
  const Array<int> values = (arange<int>(summed_count) % 1000).copy();
  const auto contender = [&](const auto& sum) {
    const auto kernel = jit([&](View<const int> x, View<int> totals) {
      const Expr<int> total = sum(x[grid<1>()]);
      if_(thread_idx().x == 0, [&] { totals[block_idx().x] = total; });
    });
    return [&, kernel] {
      auto totals = zeros<int>({blocks});
      kernel[{blocks, threads}](values, totals);
      return totals.to_vector();
    };
  };
  const auto by_warps = contender([](Expr<int> x) { return block_sum(x); });
  const auto by_tree = contender([&](Expr<int> x) { return sum_by_tree(x, threads); });
  require_correct("block_sum", by_warps() == by_tree());

  const auto timings = race(state, {warm("block_sum", by_warps), warm("tree", by_tree)});
  report_times("blocks of " + std::to_string(threads), timings[0], timings[1], at_most(1));
}
BENCHMARK(kernel_block_sum)->Arg(64)->Arg(256)->Arg(1024)->Apply(rounds<21>);

}  // namespace
}  // namespace onepass::bench
