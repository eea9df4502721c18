// The same reduction of the same matrix, stored by rows and by columns.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <onepass/onepass.hpp>

#include "bench/harness/inputs.hpp"
#include "bench/harness/ratios.hpp"

namespace onepass::bench {
namespace {

constexpr std::int64_t side = 4096;

using Axis = std::optional<int>;

struct Reduction {
  const char* name;
  Array<float> (*of)(const Array<float>&, Axis);
  /// Folding starts from 0, which suits `max` too, since no element is negative.
  double (*fold)(double, double);
};

constexpr std::array reductions{
    Reduction{"sum", [](const auto& a, Axis axis) { return axis ? sum(a, *axis) : sum(a); },
              [](double a, double b) { return a + b; }},
    Reduction{"max", [](const auto& a, Axis axis) { return axis ? max(a, *axis) : max(a); },
              [](double a, double b) { return std::max(a, b); }}};

std::vector<double> with_plain_loop(const float* values, const Reduction& reduction, Axis axis) {
  std::vector<double> results(axis ? side : 1);
  for (std::int64_t y = 0; y < side; ++y) {
    for (std::int64_t x = 0; x < side; ++x) {
      double& result = results[!axis ? 0 : *axis == 0 ? x : y];
      result = reduction.fold(result, values[y * side + x]);
    }
  }
  return results;
}

Array<float> stored_by_columns(const float* values) {
  std::vector<float> columns(side * side);
  for (std::int64_t y = 0; y < side; ++y) {
    for (std::int64_t x = 0; x < side; ++x) columns[x * side + y] = values[y * side + x];
  }
  return Array(columns, {side, side}).transpose();
}

void layouts(benchmark::State& state) {
  const Array<float> by_rows = random_array<float>(1, side * side, 1).reshape({side, side});
  const Array<float> by_columns = stored_by_columns(by_rows.span().data());

  std::vector<std::string> workloads;
  std::vector<Contender> contenders;
  for (const Reduction& reduction : reductions) {
    for (const Axis axis : {Axis(0), Axis(1), Axis()}) {
      const std::vector<double> expected = with_plain_loop(by_rows.span().data(), reduction, axis);
      const auto enter = [&](const char* layout, const Array<float>& matrix) {
        const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1e-7 * b; };
        require_correct(
            layout, std::ranges::equal(reduction.of(matrix, axis).to_vector(), expected, is_near));
        contenders.push_back(
            warm(layout, [&reduction, &matrix, axis] { eval(reduction.of(matrix, axis)); }));
      };
      enter("transposed", by_columns);
      enter("row-major", by_rows);
      workloads.push_back(axis ? fmt::format("{} over axis {}", reduction.name, *axis)
                               : fmt::format("{} over all", reduction.name));
    }
  }

  const auto timings = race(state, contenders);
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    report_times(workloads[i], timings[2 * i], timings[2 * i + 1], at_most(1.5));
  }
}
BENCHMARK(layouts)->Apply(rounds<11>);

}  // namespace
}  // namespace onepass::bench
