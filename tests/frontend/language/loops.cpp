// Time steps that never call eval on their state.
#include "frontend/language/peak_memory.hpp"
#include "frontend/language/twin.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

using Words = std::vector<unsigned>;

/// Enough for a pending graph to be cut several times.
constexpr int steps = 3000;

Words words(std::size_t count) {
  Words values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<unsigned>(i * i * 2654435761U);
  return values;
}

/// Once the loop has warmed up, further steps need no new kernels and a bounded number of launches.
void check_steps(const std::function<void()>& step, int warm_up_steps = steps / 2) {
  constexpr int count = steps / 2;
  const Work whole;
  for (int i = 0; i < warm_up_steps; ++i) step();
  const Work warm;
  for (int i = 0; i < count; ++i) step();
  if (!fuses()) return;
  CHECK(whole.compilations() <= 10);
  CHECK(warm.compilations() <= 1);
  CHECK(warm.launches() >= 1);
  CHECK(warm.launches() <= 3 * count);
}

TEST_CASE("a stencil that is assigned to its own interior") {
  Words plain = words(67);
  Array u(plain);
  check_steps([&] {
    u.assign({slice(1, -1)}, u(slice({}, -2)) + 3U * u(slice(1, -1)) + u(slice(2, {})));
    const Words old = plain;
    for (std::size_t i = 1; i + 1 < old.size(); ++i)
      plain[i] = old[i - 1] + 3 * old[i] + old[i + 1];
  });
  CHECK(u.to_vector() == plain);
}

TEST_CASE("a state that starts as sliding windows") {
  auto w = sliding_window(Array(std::vector(40, 1.0)), 8);
  const Work work;
  for (int i = 0; i < 300; ++i) w = w / sum(w, 1, keepdims);
  CHECK(sum(w).item() == 33);
  if (fuses()) CHECK(work.compilations() <= 12);
}

TEST_CASE("a state that reads itself through two views") {
  // Fusing n such steps would read the first state in 2^n ways.
  Words plain = words(steps + 67);
  Array u(plain);
  check_steps([&] {
    u = u(slice(1, {})) + 3U * u(slice({}, -1));
    for (std::size_t i = 0; i + 1 < plain.size(); ++i) plain[i] = plain[i + 1] + 3 * plain[i];
    plain.pop_back();
  });
  CHECK(u.to_vector() == plain);
}

TEST_CASE("a state that is shuffled by reshapes and transposes") {
  Words plain = words(35);
  Array u(plain);
  const Work work;
  check_steps([&] {
    u = u.reshape({5, 7}).transpose().flatten() * 3U + 1U;
    const Words old = plain;
    for (std::size_t i = 0; i < old.size(); ++i) plain[i] = old[i % 5 * 7 + i / 5] * 3 + 1;
  });
  // Each step adds divisions, and a kernel with thousands of those takes a minute to compile.
  CHECK(work.launches() >= steps / 10);
  CHECK(u.to_vector() == plain);
}

TEST_CASE("a state that is rotated by take and by concatenate") {
  Words plain = words(67);
  Array taken(plain);
  Array joined(plain);
  const Array next = (arange(67) + 1) % 67;
  check_steps([&] {
    taken = take(taken, next) + 2U * taken;
    const Words old = plain;
    for (std::size_t i = 0; i < old.size(); ++i) plain[i] = old[(i + 1) % 67] + 2 * old[i];
  });
  check_steps(
      [&] { joined = concatenate({joined(slice(1, {})), joined(slice(0, 1))}) + 2U * joined; });
  CHECK(taken.to_vector() == plain);
  CHECK(joined.to_vector() == plain);
}

TEST_CASE("a state that is read under a guard is never cut between the read and the guard") {
  Words plain = words(67);
  Array u(plain);
  const Array next = arange(67) + 1;
  check_steps([&] {
    const Array unguarded = take(u, next) * 3U;
    u = where(next < 67, unguarded, 1U) + u;
    for (std::size_t i = 0; i < 67; ++i) plain[i] += i + 1 < 67 ? plain[i + 1] * 3 : 1;
  });
  CHECK(u.to_vector() == plain);
}

TEST_CASE("a table that is filled row by row stays where it is") {
  Array table = zeros<int>({steps + 1, 5});
  const int* const address = table.span().data();
  int row = 0;
  int moves = 0;
  check_steps([&] {
    table.assign({row + 1}, table(row) + 2);
    moves += table.span().data() != address;
    ++row;
  });
  CHECK(moves == 0);
  CHECK(holds(table(-1), Values(5, 2 * steps)));
}

TEST_CASE("a table is copied at most twice for the views of its rows") {
  Array table = zeros<std::int64_t>({64, 256});
  const std::int64_t* address = table.span().data();
  int moves = 0;
  for (int row = 1; row < 12; ++row) {
    const Array above = table(row - 1);
    table.assign({row}, above + max(table(row - 1)) + 1);
    moves += table.span().data() != address;
    address = table.span().data();
    table.assign({row - 1, 0}, -1);
    CHECK(above.item(0) == (1 << (row - 1)) - 1);
  }
  CHECK(moves <= 2);
  CHECK(holds(table(11), Values(256, 2047)));
}

TEST_CASE("a state that is read in each step is stored in each, so all steps have one plan") {
  const Array step = ones<unsigned>({100'000}).copy();
  auto x = zeros<unsigned>({100'000}).copy();
  for (unsigned i = 1; i <= 6; ++i) {
    x = x + step;
    CHECK(max(x).item() == i);
    if (i >= 2) CHECK(explain(x).kernels().empty());
  }
}

TEST_CASE("the steps of a loop share one body") {
  const Array rate(words(100));
  Array x = rate, v = rate + 1U;
  eval(v);
  for (int step = 0; step < 12; ++step) {
    Array force = x;
    for (int term = 0; term < 10; ++term) force = force * x + rate * v;
    v = v + force;
    x = x + v;
  }
  if (!fuses()) return;
  const Plan::Kernel kernel = explain(x, v).kernels().at(0);
  CHECK(kernel.stages() >= 12);
  // The first step reads memory, and the last writes it.
  CHECK(kernel.bodies() <= 4);
}

TEST_CASE("a state that depends on a reduction of itself" * sweep) {
  for (const Shape& shape : {Shape{1, 67}, {9, 11}}) {
    Words plain = words(shape[0] * shape[1]);
    Array u(plain, shape);
    const auto step = [&] {
      // Compilers evaluate operands in either order, which moves the cuts; each shape takes one.
      if (shape[0] == 1) {
        Array maxima = max(u, 1, keepdims);
        u = u * 3U + std::move(maxima);
      } else {
        Array tripled = u * 3U;
        u = std::move(tripled) + max(u, 1, keepdims);
      }
      for (std::int64_t row = 0; row < shape[0]; ++row) {
        const auto line = std::span(plain).subspan(row * shape[1], shape[1]);
        const unsigned largest = std::ranges::max(line);
        for (unsigned& x : line) x = x * 3 + largest;
      }
    };
    // The first cut may fall within a step, and then only the second piece is like the later ones.
    check_steps(step, steps);
    CHECK(u.to_vector() == plain);
  }
}

TEST_CASE("a total that gathers a reduction from each step" * sweep) {
  Array<std::int64_t> u{1, 2, 3};
  Array total = zeros<std::int64_t>({});

  check_steps([&] {
    u += 1;
    total += sum(u);
  });
  CHECK(total.item() == 6 * steps + 3 * steps * (steps + 1) / 2);
}

TEST_CASE("loops over large arrays keep few of them alive" *
          doctest::skip(default_target() != Target::cpu)) {
  // 8 MB, so that the history of any of these loops is over a gigabyte.
  constexpr int rounds = 160;
  const std::vector<float> batch(2 << 20, 1);
  const PeakMemory peak;

  Array u(batch);
  for (int i = 0; i < rounds; ++i) {
    u.assign({slice(1, -1)}, (u(slice({}, -2)) + u(slice(2, {}))) * 0.5F);
  }
  for (int i = 0; i < rounds; ++i) u = (u(slice(1, {})) + u(slice({}, -1))) * 0.5F;
  for (int i = 0; i < rounds; ++i) u = u / max(u);
  CHECK(min(u).item() == 1);

  Array total = zeros<float>({});
  for (int i = 0; i < rounds; ++i) total += mean(Array(batch));
  CHECK(total.item() == rounds);

  // The chain of steps comes between the sums in one graph, and before them all in the other.
  for (const bool adds_in_front : {false, true}) {
    Array v(batch);
    total = zeros<float>({});
    for (int i = 0; i < 2 * rounds; ++i) {
      v = v + 1;
      total = adds_in_front ? mean(v) + total : total + mean(v);
    }
    CHECK(total.item() == rounds * (2 * rounds + 3));
  }

  const Array ones(batch);
  total = zeros<float>({});
  for (int i = 0; i < rounds; ++i) total += cumsum(ones)(-1);
  CHECK(total.item() == rounds * static_cast<float>(batch.size()));
  CHECK(peak.megabytes() < 600);
}

}  // namespace
}  // namespace onepass::test
