// Finds a pattern in a price series. The expression has an element for each sample of each window,
// 400 million by default, but only the counts are ever stored.
#include <algorithm>
#include <cstdint>
#include <numbers>
#include <onepass/onepass.hpp>
#include <span>
#include <vector>

#include "command_line.hpp"

using namespace onepass;

namespace {

struct Prices {
  Array<double> open, high, low, close;
};

/// The pattern: bounds for each sample of a window, where 0 is its lowest price and 1 its highest.
struct Band {
  Array<double> lower, upper;
};

Prices random_walk(int size, Target target) {
  const auto noise = [&](int seed) { return normal<double>({size}, seed).to(target); };
  const auto open = cumsum(noise(1));
  const auto close = open + 0.5 * noise(2);
  const auto high = maximum(open, close) + abs(0.3 * noise(3));
  const auto low = minimum(open, close) - abs(0.3 * noise(4));
  eval(open, high, low, close);
  return {open, high, low, close};
}

Band wave(int window, Target target) {
  const auto turns = arange<double>(window).to(target) / window;
  const auto middle = 0.5 + 0.35 * sin(2 * std::numbers::pi * turns);
  return {middle - 0.08, middle + 0.08};
}

/// For each window, how many of its samples lie within the band.
Array<std::int64_t> count_matches(const Prices& p, const Band& band) {
  const std::int64_t window = band.lower.size();
  const auto hi = rolling_max(p.high, window)(slice(), newaxis);
  const auto lo = rolling_min(p.low, window)(slice(), newaxis);
  const auto sums = sliding_window(p.open + p.high + p.low + p.close, window);
  const auto scaled = (sums - 4 * lo) * (0.25 / (hi - lo));
  return count_nonzero(band.lower <= scaled && scaled <= band.upper, 1);
}

std::vector<std::int64_t> count_with_plain_loop(const Prices& p, const Band& band) {
  const auto open = p.open.to_vector(), close = p.close.to_vector();
  const auto high = p.high.to_vector(), low = p.low.to_vector();
  const auto lower = band.lower.to_vector(), upper = band.upper.to_vector();
  const std::size_t window = lower.size();
  std::vector<std::int64_t> counts(open.size() - window + 1);
  for (std::size_t offset = 0; offset < counts.size(); ++offset) {
    const double hi = std::ranges::max(std::span(high).subspan(offset, window));
    const double lo = std::ranges::min(std::span(low).subspan(offset, window));
    for (std::size_t k = 0, i = offset; k < window; ++k, ++i) {
      const double scaled = (open[i] + high[i] + low[i] + close[i] - 4 * lo) * (0.25 / (hi - lo));
      counts[offset] += lower[k] <= scaled && scaled <= upper[k];
    }
  }
  return counts;
}

bool find_pattern(int size, int window, int least, Target target) {
  const Prices prices = random_walk(size, target);
  const Band band = wave(window, target);

  const auto counts = count_matches(prices, band);
  eval(counts);
  const auto offsets = flatnonzero(counts >= least);
  fmt::print("{} of {} windows have at least {} samples in the band\n", offsets.size(),
             counts.size(), least);
  fmt::print("The best has {}, at offset {}\n", max(counts), argmax(counts));

  return counts.to_vector() == count_with_plain_loop(prices, band);
}

}  // namespace

int main(int argc, char** argv) {
  int size = 200'000;
  int window = 2'000;
  int least = 400;
  return run_example(argc, argv,
                     {"Finds the stretches of a random price series that look like a wave.",
                      {{"--size", &size, "samples in the series"},
                       {"--window", &window, "samples in the pattern"},
                       {"--least", &least, "how many must lie within its band"}},
                      [&](Target target) { return find_pattern(size, window, least, target); }});
}
