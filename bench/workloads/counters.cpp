// The router's 240 sums. onepass's time includes building them from column names on each call.
#include <fmt/format.h>

#include <onepass/stats.hpp>

#include "bench/harness/probe.hpp"
#include "bench/harness/workload.hpp"
#include "bench/workloads/router_by_hand.hpp"
#include "bench/workloads/router_task.hpp"

namespace onepass::bench {
namespace {

using router::Job;

constexpr std::int64_t many_rows = 400'000;
constexpr std::int64_t few_rows = 1'000;

void check_onepass(const Table& table, Job job) {
  const Table result = router::aggregate(table, job);
  require_correct("onepass", router::match_plain_loop(router::columns_in(table),
                                                      router::results_in(result, job), job));
}

/// The best block and kind of store depend on the machine, so several of them race.
struct Tuning {
  Stores stores;
  std::int64_t block_rows;
};

std::vector<Contender> tuned(const router::ByHand& by_hand, std::initializer_list<Tuning> tunings) {
  std::vector<Contender> contenders;
  for (const Tuning tuning : tunings) {
    const auto work = [&by_hand, tuning] { by_hand.run(tuning.stores, tuning.block_rows); };
    const std::string name = fmt::format("by hand, {} {}", tuning.block_rows,
                                         tuning.stores == Stores::streamed ? "streamed" : "cached");
    by_hand.clear_results();
    work();
    require_correct(name, by_hand.is_correct());
    contenders.push_back(warm(name, work));
  }
  return contenders;
}

Standing compare(benchmark::State& state, const char* workload, Kind kind, std::int64_t rows,
                 std::initializer_list<Tuning> tunings) {
  const Table table = router::random_counters(rows);
  check_onepass(table, Job::sums);
  const router::ByHand by_hand(router::columns_in(table), Job::sums);
  return compete(state, {.task = router::task(workload, table),
                         .kind = kind,
                         .onepass = warm("onepass", [&] { router::aggregate(table, Job::sums); }),
                         .by_hand = tuned(by_hand, tunings)});
}

void counters(benchmark::State& state) {
  compare(state, "counters", Kind::memory_bound, many_rows,
          {{Stores::streamed, 8192}, {Stores::streamed, 50'000}});
}
BENCHMARK(counters)->Name("workload/counters")->Apply(rounds<9>);

void counters_totals(benchmark::State& state) {
  constexpr Job job = Job::sums_and_totals;
  const Table table = router::random_counters(many_rows);
  check_onepass(table, job);
  const router::ByHand by_hand(router::columns_in(table), job);
  auto contenders = tuned(by_hand, {{Stores::streamed, 4096}, {Stores::streamed, 20'000}});
  contenders.insert(contenders.begin(), warm("onepass", [&] { router::aggregate(table, job); }));
  const auto timings = race(state, contenders);
  report_times("counters with totals", timings[0], fastest(std::span(timings).subspan(1)),
               at_most(1.15));
}
BENCHMARK(counters_totals)->Apply(rounds<11>);

void counters_totals_added(benchmark::State& state) {
  const Table table = router::random_counters(many_rows);
  check_onepass(table, Job::sums_and_totals);
  const std::int64_t launches = stats().launches;
  router::aggregate(table, Job::sums_and_totals);
  require_correct("one launch", stats().launches == launches + 1);
  const auto timings =
      race(state, {warm("with totals", [&] { router::aggregate(table, Job::sums_and_totals); }),
                   warm("sums alone", [&] { router::aggregate(table, Job::sums); })});
  report_times("counters, cost of the totals", timings[0], timings[1], at_most(1.25));
}
BENCHMARK(counters_totals_added)->Apply(rounds<11>);

void counters_small(benchmark::State& state) {
  compare(state, "counters_small", Kind::warm_call, few_rows,
          {{Stores::streamed, few_rows}, {Stores::cached, few_rows}})
      .report_speed_up_over("JAX", at_least(3));
}
BENCHMARK(counters_small)->Name("workload/counters_small")->Apply(rounds<15>);

double peak_of_three_calls() {
  const Table table = router::random_counters(many_rows);
  router::aggregate(table, Job::sums);
  router::aggregate(table, Job::sums);
  check_onepass(table, Job::sums);
  return peak_resident_bytes();
}
const Probe peak("counters_peak", peak_of_three_calls);

void counters_memory(benchmark::State& state) {
  constexpr double array_bytes =
      (router::counter_columns + router::sum_columns) * many_rows * sizeof(std::int64_t);
  while (state.KeepRunning()) {
    report_memory("counters, memory", peak.in_new_process(Llvm::cold), array_bytes, at_most(1.05));
  }
}
BENCHMARK(counters_memory)->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace onepass::bench
