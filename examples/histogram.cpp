// Atomics. Each block counts in shared memory, where contention is cheap, and adds its counts to
// the result once.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <onepass/onepass.hpp>
#include <random>
#include <string>
#include <vector>

#include "command_line.hpp"

using namespace onepass;

namespace {

constexpr int coins = 16;
constexpr int bins = coins + 1;

void count(View<const std::uint8_t> values, View<int> counts) {
  auto block_counts = shared<int>(bins);
  auto bin = thread_idx().x;
  if_(bin < bins, [&] { block_counts[bin] = 0; });
  sync_threads();

  // Striding by the size of the grid lets any number of threads cover the values.
  for_(grid<1>(), values.size(), grid_size<1>(),
       [&](auto i) { atomic_add(block_counts[values[i]], 1); });
  sync_threads();

  if_(bin < bins, [&] { atomic_add(counts[bin], block_counts[bin]); });
}

void print_bars(const std::vector<int>& counts) {
  constexpr std::int64_t longest_bar = 60;
  const int most = *std::ranges::max_element(counts);
  for (int bin = 0; bin < bins; ++bin) {
    const std::string bar(counts[bin] * longest_bar / most, '#');
    fmt::print("{:>2} heads {:>10} {}\n", bin, counts[bin], bar);
  }
}

bool count_heads(int tosses, Target target) {
  std::mt19937 random(1);
  std::vector<std::uint8_t> heads(tosses);
  for (auto& value : heads) value = std::popcount(random() % (1U << coins));

  auto counts = zeros<int>({bins});
  constexpr int threads = 256;
  const int blocks = std::clamp(tosses / threads, 1, 128);
  jit(count, target)[{blocks, threads}](heads, counts);  // A vector is read where it lies.
  print_bars(counts.to_vector());

  std::vector<int> expected(bins);
  for (const std::uint8_t value : heads) ++expected[value];
  return counts.to_vector() == expected;
}

}  // namespace

int main(int argc, char** argv) {
  int tosses = 10'000'000;
  return run_example(
      argc, argv,
      {"Tosses 16 coins many times, and makes a histogram of the heads with atomics.",
       {{"--tosses", &tosses, "how often the coins are tossed"}},
       [&](Target target) { return count_heads(tosses, target); }});
}
