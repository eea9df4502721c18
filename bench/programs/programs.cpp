// The race of the whole programs: the simulations, and the pairwise work that is here.
#include <onepass/onepass.hpp>

#include "bench/harness/inputs.hpp"
#include "bench/programs/race_program.hpp"
#include "bench/programs/simulations.hpp"

namespace onepass::bench {
namespace {

using namespace simulations;
using Floats = Arrays<float>;

const auto every = slice();

Doubles gravity(const Doubles& in) {
  const auto &p = in[0], &masses = in[1];
  const auto d = p(newaxis) - p(every, newaxis);
  const auto r2 = sum(d * d, 2) + softening;
  const auto weights = masses / (r2 * sqrt(r2));
  return {sum(d * weights(ellipsis, newaxis), 1)};
}

Doubles product(const Doubles& in) { return {matmul(in[0], in[1])}; }

Doubles product_by_sum(const Doubles& in) { return {sum(in[0](ellipsis, newaxis) * in[1], 1)}; }

Floats nearest(const Floats& in) {
  const auto d = in[0](every, newaxis) - in[1];
  return {min(sum(d * d, 2), 1)};
}

Floats nearest_by_matmul(const Floats& in) {
  const auto &a = in[0], &b = in[1];
  return {min(sum(a * a, 1, keepdims) + sum(b * b, 1) - 2 * matmul(a, b.transpose()), 1)};
}

Floats convolve(const Floats& in) {
  const auto windows = sliding_window(sliding_window(in[0], filter_side, 1), filter_side, 2);
  return {sum(windows(ellipsis, newaxis) * in[1].transpose({2, 0, 1, 3}), {3, 4, 5})};
}

template <class T = double>
Arrays<T> random_arrays(const std::vector<Shape>& shapes, double limit = 1) {
  Arrays<T> arrays;
  for (const Shape& shape : shapes) arrays.push_back(random_array<T>(arrays.size(), shape, limit));
  return arrays;
}

Doubles random_squares(std::size_t count, std::int64_t side) {
  return random_arrays(std::vector(count, Shape{side, side}));
}

Doubles dominant_diagonals() {
  Doubles in = random_squares(4, 1000);
  in[1] = in[1] + 4;
  return in;
}

Doubles zero_border() {
  auto a = zeros<double>({512, 512});
  a.assign({slice(1, -1), slice(1, -1)}, random_squares(1, 510)[0]);
  return {a};
}

/// The inputs are made only if the program runs.
template <class T = double>
void add(const std::string& name, const auto& make_inputs,
         const std::vector<Version<T>>& versions) {
  benchmark::RegisterBenchmark(("program/" + name).c_str(), [=](benchmark::State& state) {
    race_program<T>(state, name, make_inputs(), versions);
  })->Apply(rounds<7>);
  const auto probe = std::make_shared<Probe>(
      "first_" + name, [=] { return time_first_run<T>(name, make_inputs(), versions[0]); });
  benchmark::RegisterBenchmark(("first_run/" + name).c_str(), [=](benchmark::State& state) {
    race_first_run<T>(state, name, make_inputs(), *probe);
  })->Apply(rounds<3>);
}

[[maybe_unused]] const bool are_added = [] {
  add("jacobi", [] { return random_squares(1, 2000); }, {{jacobi, 0.6}});
  add("maxwell", [] { return random_squares(3, 1500); }, {{maxwell, 0.6}});
  add("poisson", [] { return random_squares(2, 101); },
      {{poisson, 1.5}, {.compute = poisson_by_iterate, .goal = 1, .label = "with iterate"}});
  add<std::uint8_t>("life", [] { return random_arrays<std::uint8_t>({Shape{2048, 2048}}, 2); },
                    {{life, 1}});
  add("orbits", [] { return random_arrays(std::vector(3, Shape{1000})); },
      {{orbits, 3}, {.compute = orbits_by_iterate, .goal = 0.7, .label = "with iterate"}});
  add("thomas", dominant_diagonals,
      {{thomas, 1.5}, {.compute = thomas_by_iterate, .goal = 1, .label = "with iterate"}});
  add("gradient", zero_border, {{gradient, 1}});
  add("haversine", [] { return random_arrays(std::vector(4, Shape{4'000'000})); },
      {{haversine, 1}});
  add("gravity", [] { return random_arrays({Shape{4096, 3}, Shape{4096}}); },
      {{gravity, 1.3}, {.compute = gravity, .goal = 1, .label = "fast_math", .fast_math = true}});
  add("product", [] { return random_squares(2, 1024); },
      {{product, 1.15, "NumPy"}, {product_by_sum, 1.15, "NumPy", "with sum and fast_math", true}});
  add<float>("nearest",
             [] { return random_arrays<float>(std::vector(2, Shape{4000, coordinates})); },
             {{nearest, 1, "OpenMP"}, {nearest_by_matmul, 1, "JAX", "with matmul"}});
  add<float>(
      "convolve",
      [] {
        return random_arrays<float>({Shape{8, 66, 66, channels_in},
                                     Shape{filter_side, filter_side, channels_in, channels_out}});
      },
      {{convolve, 1.3}, {.compute = convolve, .goal = 1, .label = "fast_math", .fast_math = true}});
  return true;
}();

}  // namespace
}  // namespace onepass::bench
