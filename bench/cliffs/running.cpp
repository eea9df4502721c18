// Running results, where each element's work builds on that of the one before it.
#include <algorithm>
#include <deque>
#include <numeric>
#include <onepass/onepass.hpp>

#include "bench/harness/by_hand.hpp"
#include "bench/harness/inputs.hpp"
#include "bench/harness/ratios.hpp"

namespace onepass::bench {
namespace {

constexpr std::int64_t size = 10'000'000;

std::vector<double> maxima_with_plain_loop(const double* values, std::int64_t window) {
  std::vector<double> maxima;
  std::deque<std::int64_t> candidates;
  for (std::int64_t i = 0; i < size; ++i) {
    while (!candidates.empty() && values[candidates.back()] <= values[i]) candidates.pop_back();
    candidates.push_back(i);
    if (candidates.front() <= i - window) candidates.pop_front();
    if (i >= window - 1) maxima.push_back(values[candidates.front()]);
  }
  return maxima;
}

void rolling_maximum(benchmark::State& state) {
  const Array<double> values = random_array<double>(1, size, 1);
  const auto with_window = [&](const char* name, std::int64_t window) {
    require_correct(name, rolling_max(values, window).to_vector() ==
                              maxima_with_plain_loop(values.span().data(), window));
    return warm(name, [&values, window] { eval(rolling_max(values, window)); });
  };
  const auto timings = race(state, {with_window("of 20,000", 20'000), with_window("of 20", 20),
                                    warm("a + 1", [&] { eval(values + 1); })});
  report_times("rolling_max, long window", timings[0], timings[1], std::nullopt);
  report_times("rolling_max, short window", timings[1], timings[2], std::nullopt);
}
BENCHMARK(rolling_maximum)->Apply(rounds<11>);

void running_sum(benchmark::State& state) {
  const Array<double> values = random_array<double>(1, size, 1);
  const HugePages<double> sums = map_huge_pages<double>(size);
  const auto loop = [in = values.span().data(), out = sums.get()] {
    std::partial_sum(in, in + size, out);
  };
  loop();
  // The values have 24 bits, so these sums are exact in any order.
  require_correct("onepass",
                  std::ranges::equal(cumsum(values).to_vector(), std::span(sums.get(), size)));

  const auto timings =
      race(state, {warm("onepass", [&] { eval(cumsum(values)); }), warm("plain loop", loop)});
  report_times("cumsum", timings[0], timings[1], std::nullopt);
}
BENCHMARK(running_sum)->Apply(rounds<11>);

}  // namespace
}  // namespace onepass::bench
