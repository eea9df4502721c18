// c = a * b on 64 million floats, with a fresh result on each call.
#include <algorithm>
#include <onepass/onepass.hpp>

#include "bench/harness/by_hand.hpp"
#include "bench/harness/inputs.hpp"
#include "bench/harness/probe.hpp"
#include "bench/harness/workload.hpp"

namespace onepass::bench {
namespace {

constexpr std::int64_t size = 64'000'000;

struct Factors {
  Array<float> a = random_array<float>(1, size, 1);
  Array<float> b = random_array<float>(2, size, 1);

  [[nodiscard]] bool have_product(const float* c) const {
    const float* x = a.span().data();
    const float* y = b.span().data();
    for (std::int64_t i = 0; i < size; ++i) {
      if (c[i] != x[i] * y[i]) return false;
    }
    return true;
  }
};

auto make_multiply() {
  return vectorize<float(float, float)>([](auto a, auto b) { return a * b; });
}

/// Whether it pays to prefetch `ahead` floats early depends on the machine.
template <std::int64_t ahead>
void multiply_by_hand(const float* a, const float* b, float* c) {
  constexpr std::int64_t lanes = sizeof(Floats) / sizeof(float);
  constexpr std::int64_t line = cache_line / sizeof(float);
  static_assert(size % line == 0);
#pragma omp parallel
  {
#pragma omp for schedule(dynamic, 32768) nowait
    for (std::int64_t start = 0; start < size; start += line) {
      if (ahead > 0 && start + ahead < size) {
        __builtin_prefetch(a + start + ahead);
        __builtin_prefetch(b + start + ahead);
      }
      for (std::int64_t i = start; i < start + line; i += lanes) {
        store<Stores::streamed>(c + i, load<Floats>(a + i) * load<Floats>(b + i));
      }
    }
    finish_stores();
  }
}

void multiply(benchmark::State& state) {
  const Factors in;
  const auto product = make_multiply();
  {
    const Array<float> c = product(in.a, in.b);
    require_correct("onepass", in.have_product(c.span().data()));
  }

  const HugePages<float> c = map_huge_pages<float>(size);
  const auto by_hand = [&](const char* name, auto kernel) {
    const auto work = [&, kernel] { kernel(in.a.span().data(), in.b.span().data(), c.get()); };
    std::fill_n(c.get(), size, -1.0F);
    work();
    require_correct(name, in.have_product(c.get()));
    return warm(name, work);
  };

  compete(state,
          {.task = {"multiply", {input_of(in.a), input_of(in.b)}, check_as<float>([&](auto values) {
                      return std::ssize(values) == size && in.have_product(values.data());
                    })},
           .kind = Kind::memory_bound,
           .onepass = warm("onepass", [&] { eval(product(in.a, in.b)); }),
           .by_hand = {by_hand("by hand", multiply_by_hand<0>),
                       by_hand("by hand, prefetching", multiply_by_hand<256>)}});
}
BENCHMARK(multiply)->Name("workload/multiply")->Apply(rounds<11>);

double peak_of_three_calls() {
  const Factors in;
  const auto product = make_multiply();
  eval(product(in.a, in.b));
  eval(product(in.a, in.b));
  const Array<float> c = product(in.a, in.b);
  require_correct("onepass", in.have_product(c.span().data()));
  return peak_resident_bytes();
}
const Probe peak("multiply_peak", peak_of_three_calls);

void multiply_memory(benchmark::State& state) {
  while (state.KeepRunning()) {
    report_memory("multiply, memory", peak.in_new_process(Llvm::cold), 3.0 * size * sizeof(float),
                  at_most(1.05));
  }
}
BENCHMARK(multiply_memory)->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace onepass::bench
