// Array formulas against the fastest of several versions that are fused by hand.
#include <algorithm>
#include <limits>
#include <onepass/eval.hpp>

#include "by_hand.hpp"
#include "formulas.hpp"
#include "formulas_by_hand.hpp"
#include "ratios.hpp"

namespace onepass::bench {
namespace {

void compare(benchmark::State& state, const Formula& formula,
             const std::vector<by_hand::Version>& versions, Goal goal) {
  require_correct("onepass", formula.onepass_is_right());
  std::vector contenders{warm("onepass", [&] { eval(formula.compute(formula.inputs)); })};

  std::vector<const float*> inputs(formula.inputs.size());
  std::ranges::transform(formula.inputs, inputs.begin(),
                         [](const Array<float>& input) { return input.span().data(); });
  std::vector<HugePages<float>> memory;
  std::vector<float*> results;
  for (const std::vector<float>& expected : formula.expected) {
    // Staggered, or the results would compete for the same cache sets.
    const std::size_t skipped = results.size() * 17 * cache_line / sizeof(float);
    memory.push_back(map_huge_pages<float>(skipped + expected.size()));
    results.push_back(memory.back().get() + skipped);
  }

  for (const by_hand::Version version : versions) {
    const auto work = [&, version] { version.run(inputs.data(), results.data(), formula.size); };
    for (std::size_t i = 0; i < results.size(); ++i) {
      std::fill_n(results[i], formula.expected[i].size(), std::numeric_limits<float>::quiet_NaN());
    }
    work();
    for (std::size_t i = 0; i < results.size(); ++i) {
      require_correct(version.name, formula.is_right(i, results[i]));
    }
    contenders.push_back(warm(version.name, work));
  }

  const auto timings = race(state, contenders);
  report_times(formula.name, timings[0], fastest(std::span(timings).subspan(1)), goal);
}

void distance(benchmark::State& state) {
  compare(state, formulas::distance(64'000'000, Target::cpu), by_hand::distance(), at_most(1.15));
}
BENCHMARK(distance)->Apply(rounds<15>);

void softmax(benchmark::State& state) {
  compare(state, formulas::softmax(4096, Target::cpu), by_hand::softmax(), at_most(1.15));
}
BENCHMARK(softmax)->Apply(rounds<15>);

void stencil(benchmark::State& state) {
  compare(state, formulas::stencil(4096, Target::cpu), by_hand::stencil(), at_most(1.15));
}
BENCHMARK(stencil)->Apply(rounds<15>);

void black_scholes(benchmark::State& state) {
  compare(state, formulas::black_scholes(10'000'000, Target::cpu), by_hand::black_scholes(),
          at_most(1.3));
}
BENCHMARK(black_scholes)->Apply(rounds<15>);

}  // namespace
}  // namespace onepass::bench
