#include "bench/harness/race.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <limits>
#include <stdexcept>
#include <thread>

namespace onepass::bench {
namespace {

/// OpenMP's and TBB's threads spin for a while after their work, and would take cores from the next
/// contender. They have stopped once this process uses no CPU time while it sleeps.
void wait_for_idle_threads() {
  constexpr std::chrono::milliseconds scheduler_tick(10);
  constexpr int most_ticks = 50;
  for (int tick = 0; tick < most_ticks; ++tick) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(scheduler_tick);
    if (std::clock() - before < CLOCKS_PER_SEC / 1000) return;
  }
  throw std::runtime_error("idle threads keep spinning; unset OMP_WAIT_POLICY");
}

/// A peer far behind cannot become the fastest, so three rounds do for it, and one if it is slow
/// too.
bool is_outrun(const Timings& peer, double fastest_peer) {
  const double seconds = median(peer.seconds);
  return (peer.seconds.size() >= 3 && seconds > 3 * fastest_peer) ||
         (seconds > 1 && seconds > 5 * fastest_peer);
}

}  // namespace

void require_correct(std::string_view name, bool is_correct) {
  if (!is_correct) throw std::runtime_error(fmt::format("{} differs from the reference", name));
}

double seconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Contender repeated(std::string name, std::function<double(int)> time_calls) {
  constexpr double least_seconds = 0.02;
  return {std::move(name), [time_calls = std::move(time_calls), calls = 0]() mutable {
            if (calls > 0) return time_calls(calls) / calls;
            for (calls = 1;; calls *= 2) {
              const double seconds = time_calls(calls);
              if (seconds >= least_seconds) return seconds / calls;
            }
          }};
}

Contender warm(std::string name, std::function<void()> work) {
  work();
  Contender contender = repeated(std::move(name), [work = std::move(work)](int calls) {
    return seconds_for([&] {
      for (int call = 0; call < calls; ++call) work();
    });
  });
  contender.measure();
  return contender;
}

std::vector<Timings> race(benchmark::State& state, const std::vector<Contender>& contenders) {
  std::vector<Timings> timings(contenders.size());
  std::vector<bool> is_out(contenders.size());
  while (state.KeepRunning()) {
    double fastest_peer = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      if (is_out[i]) continue;
      wait_for_idle_threads();
      timings[i].seconds.push_back(contenders[i].measure());
      if (contenders[i].is_peer) fastest_peer = std::min(fastest_peer, median(timings[i].seconds));
    }
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      if (contenders[i].is_peer && is_outrun(timings[i], fastest_peer)) is_out[i] = true;
    }
    state.SetIterationTime(timings.front().seconds.back());
  }
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    timings[i].name = contenders[i].name;
    state.counters[timings[i].name] = median(timings[i].seconds);
  }
  return timings;
}

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  return values[std::lround(fraction * static_cast<double>(values.size() - 1))];
}

std::vector<double> ratios_of(const Timings& numerator, const Timings& denominator) {
  std::vector<double> ratios(std::min(numerator.seconds.size(), denominator.seconds.size()));
  std::ranges::transform(numerator.seconds, denominator.seconds, ratios.begin(), std::divides{});
  return ratios;
}

const Timings& fastest(std::span<const Timings> timings) {
  return *std::ranges::min_element(timings, {}, [](const Timings& t) { return median(t.seconds); });
}

}  // namespace onepass::bench
