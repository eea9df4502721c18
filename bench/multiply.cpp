// c = a * b on 64 million floats, with a fresh result on each call.
#include <algorithm>
#include <onepass/onepass.hpp>

#include "by_hand.hpp"
#include "inputs.hpp"
#include "probe.hpp"
#include "ratios.hpp"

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

/// A thread that walks several parts of the arrays at once keeps more loads in flight.
template <int parts>
void multiply_by_hand(const float* a, const float* b, float* c) {
  constexpr std::int64_t lanes = sizeof(Floats) / sizeof(float);
  constexpr std::int64_t line = cache_line / sizeof(float);
  constexpr std::int64_t part_size = size / parts;
  static_assert(size % (parts * line) == 0);
#pragma omp parallel
  {
#pragma omp for schedule(dynamic, 16384) nowait
    for (std::int64_t start = 0; start < part_size; start += line) {
      for (int part = 0; part < parts; ++part) {
        for (std::int64_t lane = 0; lane < line; lane += lanes) {
          const std::int64_t i = part * part_size + start + lane;
          store<Stores::streamed>(c + i, load<Floats>(a + i) * load<Floats>(b + i));
        }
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

  const auto timings = race(state, {warm("onepass", [&] { eval(product(in.a, in.b)); }),
                                    by_hand("by hand, 1 part", multiply_by_hand<1>),
                                    by_hand("by hand, 2 parts", multiply_by_hand<2>),
                                    by_hand("by hand, 4 parts", multiply_by_hand<4>)});
  report_times("multiply", timings[0], fastest(std::span(timings).subspan(1)), at_most(1.15));
}
BENCHMARK(multiply)->Apply(rounds<15>);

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
