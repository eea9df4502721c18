#include "bench/programs/simulations.hpp"

#include <onepass/onepass.hpp>

#include "bench/programs/loops.hpp"

namespace onepass::bench::simulations {
namespace {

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

Array<double> poisson_step(Array<double> p, const Array<double>& source) {
  p.assign({inner, inner}, 0.25 * (neighbours(p) - spacing * spacing * source(inner, inner)));
  p.assign({every, 0}, p(every, 1));
  p.assign({every, -1}, p(every, -2));
  p.assign({0}, p(1));
  p.assign({-1}, 0);
  return p;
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

}  // namespace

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

Doubles poisson(const Doubles& in) {
  auto p = in[0];
  for (int step = 0; step < poisson_steps; ++step) p = poisson_step(p, in[1]);
  return {p};
}

Doubles poisson_by_iterate(const Doubles& in) {
  return {iterate(
      poisson_steps, [&](const Array<double>& p) { return poisson_step(p, in[1]); }, in[0])};
}

std::vector<Cells> life(const std::vector<Cells>& in) {
  auto cells = in[0];
  const auto beside = [](const Cells& a) { return roll(a, 1, 1) + roll(a, -1, 1); };
  for (int step = 0; step < life_steps; ++step) {
    const auto up = roll(cells, 1, 0), down = roll(cells, -1, 0);
    const auto count = up + down + beside(up) + beside(cells) + beside(down);
    cells = (count == 3 || (count == 2 && cells == 1)).astype<std::uint8_t>();
  }
  return {cells};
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

}  // namespace onepass::bench::simulations
