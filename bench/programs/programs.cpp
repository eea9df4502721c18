// Whole programs, written as a NumPy user would: plain loops over time, with no eval and no hint.
#include <onepass/onepass.hpp>

#include "bench/harness/inputs.hpp"
#include "bench/programs/race_program.hpp"

namespace onepass::bench {
namespace {

using Doubles = Arrays<double>;
using Floats = Arrays<float>;
using Cells = Array<std::uint8_t>;

/// NumPy's `:`, `1:-1`, `:-2`, `2:`, `:-1` and `1:`.
const auto every = slice();
const auto inner = slice(1, -1);
const auto before = slice(0, -2);
const auto after = slice(2, {});
const auto head = slice(0, -1);
const auto tail = slice(1, {});

Array<double> neighbours(const Array<double>& a) {
  return a(before, inner) + a(after, inner) + a(inner, before) + a(inner, after);
}

Doubles jacobi(const Doubles& in) {
  auto a = in[0];
  for (int step = 0; step < jacobi_steps; ++step) {
    a.assign({inner, inner}, 0.2 * (a(inner, inner) + neighbours(a)));
  }
  return {a};
}

Doubles maxwell(const Doubles& in) {
  auto ex = in[0], ey = in[1], hz = in[2];
  for (int step = 0; step < maxwell_steps; ++step) {
    ey.assign({0}, step);
    ey.assign({tail}, ey(tail) - 0.5 * (hz(tail) - hz(head)));
    ex.assign({every, tail}, ex(every, tail) - 0.5 * (hz(every, tail) - hz(every, head)));
    const auto curl = ex(head, tail) - ex(head, head) + ey(tail, head) - ey(head, head);
    hz.assign({head, head}, hz(head, head) - 0.7 * curl);
  }
  return {ex, ey, hz};
}

Array<double> poisson_step(Array<double> p, const Array<double>& source) {
  p.assign({inner, inner}, 0.25 * (neighbours(p) - spacing * spacing * source(inner, inner)));
  p.assign({every, 0}, p(every, 1));
  p.assign({every, -1}, p(every, -2));
  p.assign({0}, p(1));
  p.assign({-1}, 0);
  return p;
}

Doubles poisson(const Doubles& in) {
  auto p = in[0];
  for (int step = 0; step < poisson_steps; ++step) p = poisson_step(p, in[1]);
  return {p};
}

Doubles poisson_by_iterate(const Doubles& in) {
  return {iterate(
      poisson_steps, [&](const Array<double>& p) { return poisson_step(p, in[1]); }, in[0])};
}

Arrays<std::uint8_t> life(const Arrays<std::uint8_t>& in) {
  auto cells = in[0];
  const auto beside = [](const Cells& a) { return roll(a, 1, 1) + roll(a, -1, 1); };
  for (int step = 0; step < life_steps; ++step) {
    const auto up = roll(cells, 1, 0), down = roll(cells, -1, 0);
    const auto count = up + down + beside(up) + beside(cells) + beside(down);
    cells = (count == 3 || (count == 2 && cells == 1)).astype<std::uint8_t>();
  }
  return {cells};
}

/// Van der Pol oscillators, by the classical Runge-Kutta method.
Doubles orbit_step(const Doubles& state, const Array<double>& mu) {
  constexpr double h = time_step;
  const auto force = [&](const auto& x, const auto& v) { return mu * (1 - x * x) * v - x; };
  const auto &x = state[0], &v = state[1];
  const auto a = force(x, v);
  const auto v2 = v + h / 2 * a, a2 = force(x + h / 2 * v, v2);
  const auto v3 = v + h / 2 * a2, a3 = force(x + h / 2 * v2, v3);
  const auto v4 = v + h * a3, a4 = force(x + h * v3, v4);
  return {x + h / 6 * (v + 2 * v2 + 2 * v3 + v4), v + h / 6 * (a + 2 * a2 + 2 * a3 + a4)};
}

Doubles orbits(const Doubles& in) {
  Doubles state{in[0], in[1]};
  for (int step = 0; step < orbit_steps; ++step) state = orbit_step(state, in[2]);
  return state;
}

Doubles orbits_by_iterate(const Doubles& in) {
  return iterate(
      orbit_steps, [&](const Doubles& state) { return orbit_step(state, in[2]); },
      Doubles{in[0], in[1]});
}

/// Each column is a tridiagonal system. A row's number is an integer, or an array in `iterate`.
struct Thomas {
  explicit Thomas(const Doubles& in)
      : lower(in[0]), diagonal(in[1]), upper(in[2]), right(in[3]), rows(right.shape()[0]) {}

  [[nodiscard]] auto start() const {
    auto c = zeros<double>(right.shape()), x = zeros<double>(right.shape());
    c.assign({0}, upper(0) / diagonal(0));
    x.assign({0}, right(0) / diagonal(0));
    return std::tuple{c, x};
  }

  void eliminate(const auto& i, Array<double>& c, Array<double>& x) const {
    const auto scale = 1 / (diagonal(i) - lower(i) * c(i - 1));
    c.assign({i}, upper(i) * scale);
    x.assign({i}, (right(i) - lower(i) * x(i - 1)) * scale);
  }

  static void substitute(const auto& i, const Array<double>& c, Array<double>& x) {
    x.assign({i}, x(i) - c(i) * x(i + 1));
  }

  const Array<double> lower, diagonal, upper, right;
  const std::int64_t rows;
};

Doubles thomas(const Doubles& in) {
  const Thomas systems(in);
  auto [c, x] = systems.start();
  for (std::int64_t i = 1; i < systems.rows; ++i) systems.eliminate(i, c, x);
  for (std::int64_t i = systems.rows - 2; i >= 0; --i) Thomas::substitute(i, c, x);
  return {x};
}

Doubles thomas_by_iterate(const Doubles& in) {
  const Thomas systems(in);
  const auto down = [&](const Array<std::int64_t>& step, auto state) {
    systems.eliminate(step + 1, std::get<0>(state), std::get<1>(state));
    return state;
  };
  auto swept = iterate(systems.rows - 1, down, systems.start());
  const auto up = [&](const Array<std::int64_t>& step, Array<double> x) {
    Thomas::substitute(systems.rows - 2 - step, std::get<0>(swept), x);
    return x;
  };
  return {iterate(systems.rows - 1, up, std::move(std::get<1>(swept)))};
}

/// Conjugate gradients on a Laplacian. The input's border is zero.
Doubles gradient(const Doubles& in) {
  auto r = in[0], p = r, x = zeros<double>(r.shape()), ap = zeros<double>(r.shape());
  double norm = sum(r * r).item();
  for (int step = 0; step < gradient_steps; ++step) {
    ap.assign({inner, inner}, 4 * p(inner, inner) - neighbours(p));
    const double alpha = norm / sum(p * ap).item();
    x = x + alpha * p;
    r = r - alpha * ap;
    const double next_norm = sum(r * r).item();
    p = r + next_norm / norm * p;
    norm = next_norm;
  }
  return {x};
}

Doubles haversine(const Doubles& in) {
  const auto &lat1 = in[0], &lon1 = in[1], &lat2 = in[2], &lon2 = in[3];
  const auto a =
      pow(sin((lat2 - lat1) / 2), 2) + cos(lat1) * cos(lat2) * pow(sin((lon2 - lon1) / 2), 2);
  return {2 * earth_radius * atan2(sqrt(a), sqrt(1 - a))};
}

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
  a.assign({inner, inner}, random_squares(1, 510)[0]);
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
