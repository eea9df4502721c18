#include "race.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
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

}  // namespace

void require_correct(std::string_view name, bool is_correct) {
  if (!is_correct) throw std::runtime_error(fmt::format("{} differs from the reference", name));
}

double seconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Contender warm(std::string name, std::function<void()> work) {
  constexpr double least_seconds = 0.02;
  const auto time_calls = [work = std::move(work)](int calls) {
    return seconds_for([&] {
      for (int call = 0; call < calls; ++call) work();
    });
  };
  time_calls(1);
  int calls = 1;
  while (time_calls(calls) < least_seconds) calls *= 2;
  return {std::move(name), [=] { return time_calls(calls) / calls; }};
}

std::vector<Timings> race(benchmark::State& state, const std::vector<Contender>& contenders) {
  std::vector<Timings> timings(contenders.size());
  while (state.KeepRunning()) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      wait_for_idle_threads();
      timings[i].seconds.push_back(contenders[i].measure());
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

const Timings& fastest(std::span<const Timings> timings) {
  return *std::ranges::min_element(timings, {}, [](const Timings& t) { return median(t.seconds); });
}

}  // namespace onepass::bench
