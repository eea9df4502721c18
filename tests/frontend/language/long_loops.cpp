// Recorded loops with so many trips that a GPU repeats a graph, or loops by itself.
#include "support/test.hpp"

namespace onepass::test {
namespace {

using Longs = Array<std::int64_t>;

constexpr std::int64_t modulus = 1'000'003;

TEST_CASE(
    "a state that changes places ends where a plain loop leaves it, after any number of trips") {
  for (const int trips : {1, 63, 64, 65, 193, 400}) {
    CAPTURE(trips);
    std::vector<std::int64_t> a{1, 2, 3}, b{4, 5, 6}, c{7, 8, 9};
    const Longs first(a);
    const auto [x, y, z, same] = iterate(
        trips,
        [](const Longs& i, const Longs& x, const Longs& y, const Longs& z, const Longs& same) {
          return std::tuple{y, z, (roll(x, 1) + y + i + same) % modulus, same};
        },
        first, Longs(b), Longs(c), first);
    for (int i = 0; i < trips; ++i) {
      std::vector<std::int64_t> next(3);
      for (int k = 0; k < 3; ++k) next[k] = (a[(k + 2) % 3] + b[k] + i + k + 1) % modulus;
      a = std::exchange(b, std::exchange(c, next));
    }
    CHECK(x.to_vector() == a);
    CHECK(y.to_vector() == b);
    CHECK(z.to_vector() == c);
    CHECK(holds(same, {1, 2, 3}));
    CHECK(holds(first, {1, 2, 3}));
  }
}

/// Moves each element one place on, so that no trip can run in place or in registers.
Longs turned(const Longs& x) { return roll(x, 1) + 1; }

TEST_CASE("loops of every kind nest in one that stops by itself") {
  const auto below = [](std::int64_t limit) {
    return [limit](const Longs& x) { return min(x) < limit; };
  };
  const auto result = iterate_while(
      below(1500),
      [&](Longs x) {
        x = iterate(3, turned, x);
        x = iterate(300, turned, x);
        x = iterate(min(x) % 5, turned, x);
        return iterate_while([](const Longs& y) { return min(y) % 7 != 0; }, turned, x);
      },
      Longs{0, 10, 20});
  std::int64_t steps = 0;
  while (steps < 1500) {
    steps += 303;
    steps += steps % 5;
    steps += (7 - steps % 7) % 7;
  }
  CHECK(result.to_vector() == (roll(Longs{0, 10, 20}, steps) + steps).to_vector());
  CHECK(holds(iterate_while(below(0), turned, Longs{0, 10}), {0, 10}));
}

TEST_CASE("an inner loop may take its count and its state from the outer counter") {
  const auto total = iterate(
      20,
      [](const Longs& i, const Longs& sums) {
        const auto [count, spread] = iterate(
            i,
            [](const Longs& j, const Longs& n, const Longs& x) {
              return std::tuple{n, roll(x, 1) + j};
            },
            i, sums);
        return spread + count;
      },
      Longs{0, 0});
  // The sum of i (i + 1) / 2.
  CHECK(holds(total, {1330, 1330}));
}

TEST_CASE("a bad index in a late trip is the error, and ends a loop that would go on") {
  const Longs table = arange(250).copy();
  const Longs start{5, 6};
  const auto counted =
      iterate(400, [&](const Longs& i, const Longs& x) { return roll(x, 1) + table(i); }, start);
  CHECK_RAISES(IndexError, "index 250 is outside the extent 250", eval(counted));
  const auto endless = iterate_while([](const Longs& x) { return min(x) >= 0; },
                                     [&](const Longs& x) { return take(table, x) + 10; }, start);
  CHECK_RAISES(IndexError, "is outside the extent 250", eval(endless));
  CHECK(holds(start, {5, 6}));
  CHECK(
      holds(iterate(
                250, [&](const Longs& i, const Longs& x) { return roll(x, 1) + table(i); }, start),
            {31'130, 31'131}));
}

TEST_CASE("a compiled function of many launches takes new numbers and arrays in each call") {
  const auto step = compile([](const Longs& x, const Longs& shift) {
    const Longs sums = cumsum(x + shift);
    return cumsum(roll(sums, 1) - min(sums)) % 1000;
  });
  Longs compiled{1, 2, 3, 4};
  std::vector<Longs> kept;
  std::vector<std::int64_t> plain{1, 2, 3, 4};
  for (std::int64_t call = 0; call < 12; ++call) {
    eval(compiled = step(compiled, call));
    if (call % 3 == 0) kept.push_back(compiled);
    for (std::int64_t& value : plain) value += call;
    std::partial_sum(plain.begin(), plain.end(), plain.begin());
    const std::int64_t least = plain[0];
    std::rotate(plain.begin(), plain.end() - 1, plain.end());
    for (std::int64_t total = 0; std::int64_t& value : plain)
      value = (total += value - least) % 1000;
    CHECK(compiled.to_vector() == plain);
  }
}

}  // namespace
}  // namespace onepass::test
