// What is stored: the two promises, held by counting work.
#include <random>
#include <ranges>

#include "frontend/language/peak_memory.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

using Doubles = Array<double>;

/// Evaluates arrays, and adds up the operations and elements that this takes.
class Meter {
 public:
  explicit Meter(std::int64_t elements) : elements_(elements) {}

  template <class... X>
  void evaluate(const X&... arrays) {
    for (const Plan::Kernel& kernel : explain(arrays...).kernels()) {
      for (const auto& [name, count] : kernel.operations()) work += count * elements_;
      work += (kernel.bytes_read() + kernel.bytes_written()) / 8;
    }
    eval(arrays...);
  }

  std::int64_t work = 0;

 private:
  std::int64_t elements_;
};

/// A seeded loop on two arrays, which reads them now and then, and may keep their frames.
std::pair<std::int64_t, double> run_loop(unsigned seed, bool evaluates_each_step) {
  constexpr std::int64_t size = 500;
  std::mt19937 dice(seed);
  const auto kind = dice() % 5;
  const auto period = 1 + dice() % 3;
  const bool reads_both = dice() % 2 == 0;
  const bool keeps_frames = dice() % 2 == 0;
  const Array left = mod(arange(size) - 1, size).copy();
  Doubles u = uniform({size}, seed).copy();
  Doubles v = u;
  std::vector<Doubles> frames;
  Meter meter(size);
  double total = 0;
  const auto read = [&](const Doubles& array) {
    const Doubles largest = max(array);
    meter.evaluate(largest);
    total += largest.item();
  };
  for (unsigned step = 0; step < 36; ++step) {
    if (kind == 0) u = 0.5 * (u + take(u, left));
    if (kind == 1) u = 0.5 * (u + roll(u, 1));
    if (kind == 2) u.assign({slice(1, -1)}, 0.5 * (u(slice(0, -2)) + v(slice(2, {}))));
    if (kind == 3) u = u * 0.9 + 0.1;
    if (kind == 4) u = u / max(u) + v * 0.1;
    v = minimum(v, u);
    if (evaluates_each_step) meter.evaluate(u, v);
    if (keeps_frames) frames.push_back(u);
    if (!keeps_frames && step % period == 0) read(reads_both ? u + v : u);
  }
  for (const Doubles& frame : frames | std::views::reverse) read(frame);
  read(v);
  return {meter.work, total};
}

TEST_CASE("a loop without eval does at most three times the work of one with it" * sweep) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    const auto [eager_work, eager_total] = run_loop(seed, true);
    const auto [lazy_work, lazy_total] = run_loop(seed, false);
    CHECK(lazy_total == eager_total);
    CHECK(lazy_work <= 3 * eager_work);
  }
}

TEST_CASE("a broadcast that ends in reductions is never stored") {
  if (!fuses()) return;
  constexpr std::int64_t points = 20'000;
  const Doubles p = uniform({points, 3}, 1).copy();
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 dice(seed);
    const Doubles others = dice() % 2 == 0 ? p : roll(p, 1, 0);
    const Doubles d = p(slice(), newaxis) - others;
    Doubles pairs = dice() % 2 == 0 ? sum(d * d, 2) : max(abs(d), 2);
    for (auto steps = dice() % 4; steps > 0; --steps) {
      const std::array next{exp(-pairs), pairs * sqrt(pairs + 1), where(pairs > 0.5, pairs, 0),
                            pairs + pairs.transpose(), pairs - p(slice(), 0)};
      pairs = next.at(dice() % next.size());
    }
    const std::array results{sum(pairs), min(pairs, 1), mean(pairs, 0),
                             sum(d * pairs(ellipsis, newaxis), 1)};
    for (const Plan::Kernel& kernel : explain(results.at(dice() % results.size())).kernels())
      CHECK(kernel.bytes_written() < points * points / 4);
  }
}

TEST_CASE("nor is one whose points were computed before and have lost their name") {
  if (!fuses()) return;
  constexpr std::int64_t points = 20'000;
  const Doubles nearest = [] {
    const Doubles p = uniform({points, 3}, 1).copy() * 2;
    eval(max(p));
    const Doubles d = p(slice(), newaxis) - p;
    return min(sum(d * d, 2), 1);
  }();
  for (const Plan::Kernel& kernel : explain(mean(nearest)).kernels())
    CHECK(kernel.bytes_written() < points * points / 4);
}

TEST_CASE("a reduction that a take reads a little of is kept, as it is computed whole") {
  if (!fuses()) return;
  const Doubles sums = sum(uniform({2000, 100}, 1).copy(), 1);
  const Array<int> wanted{7};
  for (int read = 0; read < 2; ++read) eval(take(sums, wanted));
  for (const Plan::Kernel& kernel : explain(take(sums, wanted)).kernels())
    CHECK(kernel.bytes_read() < 2000 * 100);
}

TEST_CASE("reading rows of a buffer between writes copies no version of it") {
  if (!fuses()) return;
  auto buffer = zeros<int>({5000, 16}).copy();
  const Array rows = Array{0, 3, 4999}.copy();
  auto total = zeros<int>({3, 16});
  for (int step = 0; step < 8; ++step) {
    buffer.assign({step}, step + 1);
    total += take(buffer, rows, 0);
  }
  std::int64_t bytes = 0;
  for (const Plan::Kernel& kernel : explain(total).kernels()) bytes += kernel.bytes_written();
  CHECK(bytes < 5000 * 16);
  CHECK(holds(total(slice(), 0), {8, 20, 0}));
}

TEST_CASE("the history of a loop is used up before it fills the memory") {
  constexpr std::int64_t size = 1 << 18;
  if (default_target() != Target::cpu) return;
  auto state = ones({size}).copy();
  auto total = zeros({size});
  for (int step = 0; step < 60; ++step) {
    state = state + 1;
    total += state;
    eval(state);
    for (const Plan::Kernel& kernel : explain(total).kernels())
      CHECK(kernel.bytes_read() < 24 * size * 8);
  }
  CHECK(total.item(0) == 61 * 62 / 2 - 1);
}

TEST_CASE("a log of single elements does not keep each step's array alive") {
  if (default_target() != Target::cpu) return;
  const PeakMemory peak;
  auto u = zeros({1 << 20}).copy();
  auto log = zeros({300});
  for (int step = 0; step < 300; ++step) {
    u = u + 1;
    eval(u);
    log.assign({step}, u(5));
  }
  CHECK(sum(log).item() == 300 * 301 / 2);
  CHECK(peak.megabytes() < 600);
}

TEST_CASE("nor does it if the steps are pending, and none is computed twice") {
  if (default_target() != Target::cpu) return;
  constexpr int steps = 200;
  const slice inner(1, -1);
  for (const int kind : {0, 1, 2}) {
    CAPTURE(kind);
    const PeakMemory peak;
    const Work work;
    auto u = zeros({1 << 21}).copy();
    auto log = zeros({steps});
    auto total = zeros({});
    for (int step = 0; step < steps; ++step) {
      u.assign({inner}, (u(slice(0, -2)) + u(slice(2, {}))) / 2 + 1);
      u.assign({0}, u(1));
      u.assign({-1}, u(-2));
      if (kind == 0) log.assign({step}, 2 * u(5) / 2);
      if (kind == 1) log.assign({step}, max(u));
      if (kind == 2) total += u(5);
    }
    CHECK((sum(log) + total).item() == steps * (steps + 1) / 2);
    CHECK(peak.megabytes() < 400);
    CHECK(work.launches() < steps * (kind == 1 ? 5 : 3) / 2);
  }
}

TEST_CASE("item and printing compute only what they show of a large array") {
  const Doubles x = arange<double>(100'000).copy();
  const Doubles products = x(slice(), newaxis) * x;
  CHECK(products.item(3, 4) == 12);
  CHECK(fmt::format("{}", products)
            .starts_with("[[0, 0, 0, ..., 0, 0, 0],\n [0, 1, 2, ..., 99997, 99998, 99999],"));
  CHECK(fmt::format("{}", products).ends_with("9999700002, 9999800001]]"));

  // After a few such reads, the array is stored.
  if (default_target() != Target::cpu) return;
  const Doubles line = sqrt(arange<double>(1 << 20));
  for (int i = 0; i < 8; ++i) CHECK(line.item(i * i) == i);
  const Work work;
  CHECK(line.item(100) == 10);
  CHECK(work.launches() == 0);
}

TEST_CASE("one element of each step of a stencil is not traced back through all steps before") {
  const slice inner(1, -1), before(0, -2), after(2, {});
  const auto probe = [&](bool is_eager) {
    Doubles u = uniform({96, 96}, 1).copy();
    std::vector<Doubles> seen;
    for (int step = 0; step < 600; ++step) {
      u.assign({inner, inner},
               0.25 * (u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after)));
      seen.push_back(is_eager ? u(48, 48).copy() : u(48, 48));
    }
    return stack(seen).to_vector();
  };
  CHECK(probe(false) == probe(true));
}

TEST_CASE("stencils that are tiled in time give the bits of single steps") {
  if (default_target() != Target::cpu) return;
  using Words = Array<unsigned>;
  const slice inner(1, -1);
  const std::vector<std::function<Words(Words)>> steps{
      [](const Words& u) { return roll(u, 2, 0) + 3U * roll(u, {-1, 1}, {0, -1}); },
      [&](Words u) {
        u.assign({inner}, u(slice(0, -2)) * 5U + u(slice(2, {})));
        u.assign({0}, u(-2));
        u.assign({-1, ellipsis}, u(1) + 1U);
        return u;
      },
      [](Words u) {
        const Words flux = (u(slice(1, {})) * 7U ^ u(slice(0, -1))) + 1U;
        u.assign({slice(0, -1)}, u(slice(0, -1)) + flux);
        u.assign({slice(1, {})}, u(slice(1, {})) - flux);
        return u;
      }};
  for (const Shape& shape : {Shape{300'001}, Shape{67, 129}, Shape{700, 513}, Shape{41, 30, 33}}) {
    const Words start = (uniform(shape, 1) * 1e9).astype<unsigned>().copy();
    for (const auto& step : steps) {
      Words plain = start;
      Words single = start;
      for (int i = 0; i < 37; ++i) {
        plain = step(plain);
        single = step(single);
        eval(single);
      }
      CHECK(all(plain == single).item());
      CHECK(all(iterate(37, step, start) == single).item());
    }
  }
}

}  // namespace
}  // namespace onepass::test
