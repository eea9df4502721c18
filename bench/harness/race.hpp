// Timings drift on a busy machine, so contenders take turns and are compared round by round.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace onepass::bench {

struct Contender {
  std::string name;
  /// Gives the seconds for one call of the work.
  std::function<double()> measure;
  /// A peer that is far behind the fastest peer sits out the later rounds.
  bool is_peer = false;
};

struct Timings {
  std::string name;
  /// One for each round that the contender took part in.
  std::vector<double> seconds;
};

/// Throws unless the result that `name` computed is right.
void require_correct(std::string_view name, bool is_correct);

double seconds_for(const std::function<void()>& work);

/// Short work is repeated until the clock and waking the threads no longer matter.
Contender warm(std::string name, std::function<void()> work);

/// The same for work that has run before, and is timed elsewhere for a given number of calls.
Contender repeated(std::string name, std::function<double(int)> time_calls);

/// Each iteration of `state` is a round, and the first contender's time is the one that it reports.
std::vector<Timings> race(benchmark::State& state, const std::vector<Contender>& contenders);

/// Sets up a benchmark that calls `race`.
template <int count>
void rounds(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(count)->UseManualTime()->Unit(benchmark::kMillisecond);
}

double quantile(std::vector<double> values, double fraction);
inline double median(const std::vector<double>& values) { return quantile(values, 0.5); }

/// The one time divided by the other, for each round that both took part in.
std::vector<double> ratios_of(const Timings& numerator, const Timings& denominator);

const Timings& fastest(std::span<const Timings> timings);

}  // namespace onepass::bench
