// What a call costs when there is little to compute: a * b + c on 1,000 floats.
#include <algorithm>
#include <cmath>
#include <onepass/onepass.hpp>

#include "bench/harness/inputs.hpp"
#include "bench/harness/probe.hpp"
#include "bench/harness/workload.hpp"
#include "bench/workloads/router_task.hpp"

namespace onepass::bench {
namespace {

constexpr std::int64_t size = 1'000;

struct Operands {
  Array<float> a = random_array<float>(1, size, 1);
  Array<float> b = random_array<float>(2, size, 1);
  Array<float> c = random_array<float>(3, size, 1);

  [[nodiscard]] std::vector<float> reference() const {
    std::vector<float> expected(size);
    for (std::int64_t i = 0; i < size; ++i) expected[i] = a.item(i) * b.item(i) + c.item(i);
    return expected;
  }

  /// Peers may fuse the product into the sum.
  [[nodiscard]] Task task(const char* name) const {
    return {name,
            {input_of(a), input_of(b), input_of(c)},
            check_as<float>([expected = reference()](auto values) {
              return std::ranges::equal(values, expected, [](float value, float wanted) {
                return std::abs(value - wanted) <= 1e-6F * wanted;
              });
            })};
  }
};

auto make_multiply_add() {
  return vectorize<float(float, float, float)>([](auto a, auto b, auto c) { return a * b + c; });
}

// A first call can only be checked after it is timed.

double time_first_multiply_add() {
  const Operands in;
  Array<float> result;
  const double seconds = seconds_with_compilation([&] {
    result = make_multiply_add()(in.a, in.b, in.c);
    eval(result);
  });
  require_correct("onepass", result.to_vector() == in.reference());
  return seconds;
}
const Probe first_multiply_add("first_multiply_add", time_first_multiply_add);

double time_first_sums() {
  constexpr auto job = router::Job::sums;
  const Table table = router::random_counters(size);
  Table result;
  const double seconds = seconds_with_compilation([&] { result = router::aggregate(table, job); });
  require_correct("onepass", router::match_plain_loop(router::columns_in(table),
                                                      router::results_in(result, job), job));
  return seconds;
}
const Probe first_sums("first_sums", time_first_sums);

void first_call(benchmark::State& state) {
  const Operands in;
  const Standing standing = compete(
      state,
      {.task = in.task("first_call"),
       .kind = Kind::first_call,
       .onepass = {"onepass", [] { return first_multiply_add.in_new_process(Llvm::started); }}});
  standing.report_speed_up_over("Dr.Jit", at_least(1));
  standing.report_speed_up_over("JAX", at_least(5));
}
BENCHMARK(first_call)->Name("workload/first_call")->Apply(rounds<5>);

void counters_first_call(benchmark::State& state) {
  const Table table = router::random_counters(size);
  compete(state, {.task = router::task("counters_first_call", table),
                  .kind = Kind::first_call,
                  .onepass = {"onepass", [] { return first_sums.in_new_process(Llvm::started); }}})
      .report_speed_up_over("JAX", at_least(10));
}
BENCHMARK(counters_first_call)->Name("workload/counters_first_call")->Apply(rounds<3>);

void first_call_growth(benchmark::State& state, const char* workload, Llvm llvm) {
  const auto timings =
      race(state, {{"a * b + c", [=] { return first_multiply_add.in_new_process(llvm); }},
                   {"240 sums", [=] { return first_sums.in_new_process(llvm); }}});
  report_times(workload, timings[1], timings[0], at_most(5));
}
BENCHMARK_CAPTURE(first_call_growth, cold, "first_call, new process", Llvm::cold)
    ->Apply(rounds<11>);
BENCHMARK_CAPTURE(first_call_growth, started, "first_call, LLVM started", Llvm::started)
    ->Apply(rounds<11>);

[[gnu::noinline]] void multiply_add(const float* a, const float* b, const float* c,
                                    float* __restrict result) {
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < size; ++i) result[i] = a[i] * b[i] + c[i];
}

using Result = std::array<float, size>;

Contender plain_loop(const Operands& in, Result& result) {
  const auto work = [&result, a = in.a.span().data(), b = in.b.span().data(),
                     c = in.c.span().data()] {
    multiply_add(a, b, c, result.data());
    benchmark::ClobberMemory();
  };
  result.fill(-1);
  work();
  require_correct("plain loop", std::ranges::equal(result, in.reference()));
  return warm("plain loop", work);
}

void warm_call(benchmark::State& state) {
  const Operands in;
  const auto function = make_multiply_add();
  require_correct("onepass", function(in.a, in.b, in.c).to_vector() == in.reference());

  alignas(64) Result result{};
  const Contender call = warm("onepass", [&] { eval(function(in.a, in.b, in.c)); });
  const auto with_profile = [&] {
    const Profile profile;
    return call.measure();
  };
  const Standing standing = compete(state, {.task = in.task("warm_call"),
                                            .kind = Kind::warm_call,
                                            .onepass = call,
                                            .by_hand = {plain_loop(in, result)},
                                            .variants = {{"profiled", with_profile}}});
  standing.report_speed_up_over("Numba", at_least(1));
  report_times("warm_call", standing.onepass, standing.by_hand[0], at_most(20));
  report_times("warm_call, in a Profile", standing.variants[0], standing.onepass, std::nullopt);
}
BENCHMARK(warm_call)->Name("workload/warm_call")->Apply(rounds<15>);

/// The result goes to the caller's memory.
void warm_call_into(benchmark::State& state) {
  const Operands in;
  const auto function = make_multiply_add();
  alignas(64) Result result{};
  const auto work = [&] { function(in.a, in.b, in.c).copy_to(result); };
  work();
  require_correct("onepass", std::ranges::equal(result, in.reference()));

  compete(state, {.task = in.task("warm_call_into"),
                  .kind = Kind::warm_call,
                  .onepass = warm("onepass", work),
                  .by_hand = {plain_loop(in, result)}})
      .report_speed_up_over("Halide", at_least(0.5));
}
BENCHMARK(warm_call_into)->Name("workload/warm_call_into")->Apply(rounds<15>);

}  // namespace
}  // namespace onepass::bench
