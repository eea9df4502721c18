// For each window of a price series, scaled to its own range: how many samples lie within a band?
#include <algorithm>
#include <cmath>
#include <numbers>
#include <onepass/onepass.hpp>
#include <random>

#include "bench/harness/by_hand.hpp"
#include "bench/harness/probe.hpp"
#include "bench/harness/workload.hpp"
#include "bench/workloads/window_match_by_hand.hpp"

namespace onepass::bench {
namespace {

constexpr std::int64_t size = 1'000'000;
constexpr std::int64_t window = 2'000;
constexpr std::int64_t offsets = size - window + 1;
constexpr std::int64_t least_count = 400;

struct Samples {
  Array<double> a, b, c, d, lower, upper;

  [[nodiscard]] by_hand::Samples spans() const {
    const auto of = [](const Array<double>& x) { return std::span(x.span().data(), x.size()); };
    return {of(a), of(b), of(c), of(d), of(lower), of(upper)};
  }
};

Samples random_walk() {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> a(size), b(size), c(size), d(size), lower(window), upper(window);
  double price = 0;
  for (std::int64_t i = 0; i < size; ++i) {
    a[i] = price += normal(random);
    d[i] = price + 0.5 * normal(random);
    b[i] = std::max(a[i], d[i]) + std::abs(0.3 * normal(random));
    c[i] = std::min(a[i], d[i]) - std::abs(0.3 * normal(random));
  }
  for (int k = 0; k < window; ++k) {
    const double middle = 0.5 + 0.35 * std::sin(2 * std::numbers::pi * k / window);
    lower[k] = middle - 0.08;
    upper[k] = middle + 0.08;
  }
  return {Array(a), Array(b), Array(c), Array(d), Array(lower), Array(upper)};
}

struct Matches {
  Array<std::int64_t> counts;
  Array<std::int64_t> good_offsets;
};

Matches find_matches(const Samples& in) {
  const auto hi = rolling_max(in.b, window)(slice(), newaxis);
  const auto lo = rolling_min(in.c, window)(slice(), newaxis);
  const auto v = (sliding_window(in.a + in.b + in.c + in.d, window) - 4 * lo) * (0.25 / (hi - lo));
  const auto counts = count_nonzero(in.lower <= v && v <= in.upper, 1);
  eval(counts);
  return {counts, flatnonzero(counts >= least_count)};
}

std::vector<std::int64_t> with_plain_loop(const by_hand::Samples& in) {
  std::vector<std::int64_t> counts(offsets);
#pragma omp parallel for
  for (std::int64_t offset = 0; offset < offsets; ++offset) {
    const double hi = std::ranges::max(in.b.subspan(offset, window));
    const double lo = std::ranges::min(in.c.subspan(offset, window));
    std::int64_t count = 0;
    for (std::int64_t k = 0, i = offset; k < window; ++k, ++i) {
      const double v = (in.a[i] + in.b[i] + in.c[i] + in.d[i] - 4 * lo) * (0.25 / (hi - lo));
      count += in.lower[k] <= v && v <= in.upper[k];
    }
    counts[offset] = count;
  }
  return counts;
}

std::vector<std::int64_t> good_offsets_in(const std::int64_t* counts) {
  std::vector<std::int64_t> good;
  for (std::int64_t offset = 0; offset < offsets; ++offset) {
    if (counts[offset] >= least_count) good.push_back(offset);
  }
  return good;
}

void check_onepass(const Matches& matches, const std::vector<std::int64_t>& counts) {
  require_correct("onepass",
                  matches.counts.to_vector() == counts &&
                      matches.good_offsets.to_vector() == good_offsets_in(counts.data()));
}

void window_match(benchmark::State& state) {
  const Samples in = random_walk();
  const std::vector<std::int64_t> expected = with_plain_loop(in.spans());
  check_onepass(find_matches(in), expected);

  const HugePages<std::int64_t> counts = map_huge_pages<std::int64_t>(offsets);
  const auto by_hand = [&](const char* name, auto kernel) {
    const auto work = [&, kernel] {
      kernel(in.spans(), counts.get());
      benchmark::DoNotOptimize(good_offsets_in(counts.get()));
    };
    std::fill_n(counts.get(), offsets, -1);
    work();
    require_correct(name, std::equal(expected.begin(), expected.end(), counts.get()));
    return warm(name, work);
  };

  std::vector<std::int64_t> both = expected;
  std::ranges::copy(good_offsets_in(expected.data()), std::back_inserter(both));
  Workload workload{.task = {"window_match",
                             {input_of(in.a), input_of(in.b), input_of(in.c), input_of(in.d),
                              input_of(in.lower), input_of(in.upper)},
                             check_equal(both)},
                    .kind = Kind::compute_bound,
                    .onepass = warm("onepass", [&] { find_matches(in); }),
                    .by_hand = {by_hand("by hand, AVX2", by_hand::count_matches<32>)}};
#ifdef __AVX512F__
  workload.by_hand.push_back(by_hand("by hand, AVX-512", by_hand::count_matches<64>));
#endif
  compete(state, workload);
}
BENCHMARK(window_match)->Name("workload/window_match")->Apply(rounds<7>);

double peak_of_three_calls() {
  const Samples in = random_walk();
  find_matches(in);
  find_matches(in);
  const Matches matches = find_matches(in);
  // Read before the reference takes memory of its own.
  const double peak = peak_resident_bytes();
  check_onepass(matches, with_plain_loop(in.spans()));
  return peak;
}
const Probe peak("window_match_peak", peak_of_three_calls);
const Probe idle("idle_peak", peak_resident_bytes);

void window_match_memory(benchmark::State& state) {
  constexpr double inputs = (4.0 * size + 2.0 * window) * sizeof(double);
  while (state.KeepRunning()) {
    // The program's code, LLVM above all, is about as large as these inputs.
    const double whole = peak.in_new_process(Llvm::cold);
    report_memory("window_match, data", whole - idle.in_new_process(Llvm::started), inputs,
                  at_most(3), "inputs");
    report_memory("window_match, whole process", whole, inputs, at_most(3), "inputs");
  }
}
BENCHMARK(window_match_memory)->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace onepass::bench
