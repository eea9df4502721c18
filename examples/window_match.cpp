// Finds a pattern in a price series. The expression has an element for each sample of each window,
// 400 million by default, but only the counts are ever stored. The prices and the pattern come
// from three CSV files, or else are made up.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <onepass/onepass.hpp>
#include <span>
#include <string>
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

Array<double> numbers(const Table& table, const std::string& name, Target target) {
  return cast<double>(table[name]).to(target);
}

// The reader finds the `;` and any decimal commas by itself. The dates are not needed.
Prices read_prices(const std::string& path, Target target) {
  const Table table = read_csv(path, {.columns = {"A", "B", "C", "D"}});
  return {numbers(table, "A", target), numbers(table, "B", target), numbers(table, "C", target),
          numbers(table, "D", target)};
}

/// The column after the dates, whatever its name.
Array<double> read_bounds(const std::string& path, Target target) {
  const std::vector<std::string> names = scan_csv(path).names();
  if (names.size() != 2) {
    throw ValueError(
        fmt::format("{} has {} columns, but needs a date and a bound", path, names.size()));
  }
  return numbers(read_csv(path, {.columns = {names[1]}}), names[1], target);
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
    const auto highs = std::span(high).subspan(offset, window);
    const auto lows = std::span(low).subspan(offset, window);
    // A blank cell makes the window's extremes NaN, and then nothing is within the band.
    const auto is_blank = [](double price) { return std::isnan(price); };
    if (std::ranges::any_of(highs, is_blank) || std::ranges::any_of(lows, is_blank)) continue;
    const double hi = std::ranges::max(highs), lo = std::ranges::min(lows);
    for (std::size_t k = 0, i = offset; k < window; ++k, ++i) {
      const double scaled = (open[i] + high[i] + low[i] + close[i] - 4 * lo) * (0.25 / (hi - lo));
      counts[offset] += lower[k] <= scaled && scaled <= upper[k];
    }
  }
  return counts;
}

bool find_pattern(const Prices& prices, const Band& band, int least) {
  if (band.lower.size() != band.upper.size()) {
    throw ShapeError(
        fmt::format("there are {} upper bounds and {} lower ones; give as many of each",
                    band.upper.size(), band.lower.size()));
  }
  const auto counts = count_matches(prices, band);
  eval(counts);
  const auto offsets = flatnonzero(counts >= least);
  fmt::print("{} of {} windows have at least {} samples in the band\n", offsets.size(),
             counts.size(), least);
  if (offsets.size() > 0) fmt::print("Their offsets: {}\n", offsets);
  fmt::print("The best has {}, at offset {}\n", max(counts), argmax(counts));

  return counts.to_vector() == count_with_plain_loop(prices, band);
}

bool find_in_files(const std::vector<std::string>& files, int least, Target target) {
  if (files.size() != 3) throw UsageError("give three files: the samples, upper and lower bounds");
  const Prices prices = read_prices(files[0], target);
  const Array<double> upper = read_bounds(files[1], target), lower = read_bounds(files[2], target);
  return find_pattern(prices, {lower, upper}, least);
}

}  // namespace

int main(int argc, char** argv) {
  int size = 200'000;
  int window = 2'000;
  int least = 400;
  std::vector<std::string> files;
  return run_example(
      argc, argv,
      {"Finds the stretches of a price series that lie within a band. It takes three CSV files:\n"
       "the samples (date;A;B;C;D), the upper bounds (date;bound) and the lower ones.\n"
       "With none, it looks for a wave in a random walk.",
       {{"--size", &size, "samples in the random walk"},
        {"--window", &window, "samples in the wave"},
        {"--least", &least, "how many must lie within the band"}},
       [&](Target target) {
         if (!files.empty()) return find_in_files(files, least, target);
         return find_pattern(random_walk(size, target), wave(window, target), least);
       },
       &files});
}
