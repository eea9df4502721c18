// Array formulas against their peers, and several versions that are fused by hand.
#include <algorithm>
#include <limits>
#include <onepass/eval.hpp>

#include "bench/harness/by_hand.hpp"
#include "bench/harness/workload.hpp"
#include "bench/workloads/formulas.hpp"
#include "bench/workloads/formulas_by_hand.hpp"

namespace onepass::bench {
namespace {

/// The results lie one after the other.
bool are_right(const Formula& formula, std::span<const float> results) {
  for (std::size_t i = 0; i < formula.expected.size(); ++i) {
    if (results.size() < formula.expected[i].size() || !formula.is_right(i, results.data()))
      return false;
    results = results.subspan(formula.expected[i].size());
  }
  return results.empty();
}

void compare(benchmark::State& state, Formula formula, Kind kind,
             const std::vector<by_hand::Version>& versions) {
  require_correct("onepass", formula.onepass_is_right());
  Workload workload{.task = {formula.name, {}, check_as<float>([&](auto results) {
                               return are_right(formula, results);
                             })},
                    .kind = kind,
                    .onepass = warm("onepass", [&] { eval(formula.compute(formula.inputs)); })};
  for (const Array<float>& input : formula.inputs) workload.task.inputs.push_back(input_of(input));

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
    workload.by_hand.push_back(warm(version.name, work));
  }

  // Peers may add in any order, and in floats.
  formula.relative_error = std::max(formula.relative_error, 1e-5);
  compete(state, workload);
}

void distance(benchmark::State& state) {
  compare(state, formulas::distance(64'000'000, Target::cpu), Kind::memory_bound,
          by_hand::distance());
}
BENCHMARK(distance)->Name("workload/distance")->Apply(rounds<15>);

void softmax(benchmark::State& state) {
  compare(state, formulas::softmax(4096, Target::cpu), Kind::compute_bound, by_hand::softmax());
}
BENCHMARK(softmax)->Name("workload/softmax")->Apply(rounds<15>);

void stencil(benchmark::State& state) {
  compare(state, formulas::stencil(4096, Target::cpu), Kind::memory_bound, by_hand::stencil());
}
BENCHMARK(stencil)->Name("workload/stencil")->Apply(rounds<15>);

void black_scholes(benchmark::State& state) {
  compare(state, formulas::black_scholes(10'000'000, Target::cpu), Kind::compute_bound,
          by_hand::black_scholes());
}
BENCHMARK(black_scholes)->Name("workload/black_scholes")->Apply(rounds<15>);

}  // namespace
}  // namespace onepass::bench
