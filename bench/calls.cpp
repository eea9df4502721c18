// What a call costs when there is little to compute: a * b + c on 1,000 floats.
#include <onepass/onepass.hpp>

#include "inputs.hpp"
#include "probe.hpp"
#include "ratios.hpp"
#include "router.hpp"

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
};

auto make_multiply_add() {
  return vectorize<float(float, float, float)>([](auto a, auto b, auto c) { return a * b + c; });
}

/// Fails if a cache spared the work its compilation.
double seconds_with_compilation(const std::function<void()>& work) {
  const std::int64_t before = stats().compilations;
  const double seconds = seconds_for(work);
  if (stats().compilations == before) throw std::runtime_error("a first call compiled nothing");
  return seconds;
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

void first_call(benchmark::State& state, const char* workload, Llvm llvm) {
  const auto timings =
      race(state, {{"a * b + c", [=] { return first_multiply_add.in_new_process(llvm); }},
                   {"240 sums", [=] { return first_sums.in_new_process(llvm); }}});
  report_times(workload, timings[1], timings[0], at_most(5));
}
BENCHMARK_CAPTURE(first_call, cold, "first_call, new process", Llvm::cold)->Apply(rounds<11>);
BENCHMARK_CAPTURE(first_call, started, "first_call, LLVM started", Llvm::started)
    ->Apply(rounds<11>);

[[gnu::noinline]] void multiply_add(const float* a, const float* b, const float* c,
                                    float* __restrict result) {
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < size; ++i) result[i] = a[i] * b[i] + c[i];
}

void warm_call(benchmark::State& state) {
  const Operands in;
  const auto function = make_multiply_add();
  require_correct("onepass", function(in.a, in.b, in.c).to_vector() == in.reference());

  alignas(64) std::array<float, size> result{};
  const auto plain_loop = [&, a = in.a.span().data(), b = in.b.span().data(),
                           c = in.c.span().data()] {
    multiply_add(a, b, c, result.data());
    benchmark::ClobberMemory();
  };
  plain_loop();
  require_correct("plain loop", std::vector(result.begin(), result.end()) == in.reference());

  const Contender call = warm("onepass", [&] { eval(function(in.a, in.b, in.c)); });
  const auto with_profile = [&] {
    const Profile profile;
    return call.measure();
  };
  const auto timings =
      race(state, {call, warm("plain loop", plain_loop), {"profiled", with_profile}});
  report_times("warm_call", timings[0], timings[1], at_most(20));
  report_times("warm_call, in a Profile", timings[2], timings[0], std::nullopt);
}
BENCHMARK(warm_call)->Apply(rounds<15>);

}  // namespace
}  // namespace onepass::bench
