// A call that has been seen before reuses its launch. These differ from the last in one thing only.
#include "support/test.hpp"

namespace onepass::test {
namespace {

Array<float> floats(const std::vector<float>& values) { return Array(values); }

TEST_CASE("calls that look alike each get their own answer") {
  const Array a = floats({1, 2, 3, 4});
  const Array b = floats({10, 20, 30, 40});
  const Array square = a.reshape({2, 2});
  const auto plus = vectorize<float(float, float)>([](auto x, auto y) { return x + y; });
  const auto minus = vectorize<float(float, float)>([](auto x, auto y) { return x - y; });
  const auto both =
      vectorize<std::tuple<float, float>(float)>([](auto x) { return std::tuple{x + 1, x - 1}; });
  for (const float round : {1.0F, 2.0F}) {
    CHECK(holds(a * a - b, {-9, -16, -21, -24}));
    CHECK(holds(a * b - a, {9, 38, 87, 156}));
    CHECK(holds(a * b - b, {0, 20, 60, 120}));
    CHECK(holds(a + round, {1 + round, 2 + round, 3 + round, 4 + round}));
    CHECK(holds(plus(b, a), {11, 22, 33, 44}));
    CHECK(holds(minus(b, a), {9, 18, 27, 36}));
    const Array first = std::get<0>(both(a));
    const Array second = std::get<1>(both(a));
    CHECK(holds(first, {2, 3, 4, 5}));
    CHECK(holds(second, {0, 1, 2, 3}));
    CHECK(holds(a(slice(0, 2)) * 2, {2, 4}));
    CHECK(holds(a(slice(2, 4)) * 2, {6, 8}));
    CHECK(holds(a(slice(0, 4, 2)) * 2, {2, 6}));
    CHECK(holds(square * 2, {2, 4, 6, 8}));
    CHECK(holds(square.transpose() * 2, {2, 6, 4, 8}));
    for (const int start : {0, 1}) {
      const Array part = (a + b)(slice(start, start + 2));
      CHECK(holds(part, {11.0 * (start + 1), 11.0 * (start + 2)}));
    }
    CHECK(holds(sum(square, 0), {4, 6}));
    CHECK(holds(sum(square, 1), {3, 7}));
    CHECK(holds(prod(square, 1), {2, 12}));
  }
}

TEST_CASE("a repeated call takes an input's memory only while nothing else has it") {
  for (int round = 0; round < 2; ++round) {
    CHECK(holds(Array(floats({1, 2}) * 3), {3, 6}));
    const Array kept = floats({1, 2});
    const Array from_kept = kept * 3;
    CHECK(holds(from_kept, {3, 6}));
    CHECK(holds(kept, {1, 2}));

    Array original = floats({1, 2});
    const Array view = original.reshape({2, 1});
    const Array from_viewed = std::move(original) * 3;
    CHECK(holds(from_viewed, {3, 6}));
    CHECK(holds(view, {1, 2}));
  }
}

TEST_CASE("a repeated call keeps what has come to be held, and shares what has come to be shared") {
  const Array b = floats({10, 20});
  for (int round = 0; round < 2; ++round) {
    eval(cumsum(floats({1, 2}) + b) * 2);
    const Array held = cumsum(floats({1, 2}) + b);
    CHECK(holds(held * 2, {22, 66}));
    const Work work;
    CHECK(holds(held, {11, 33}));
    CHECK(work.launches() == 0);

    eval((floats({1, 2}) + b) * (floats({3, 4}) + b));
    Array twice = floats({1, 2});
    const Array product = (twice + b) * (twice + b);
    twice = b;
    CHECK(holds(product, {121, 484}));
  }
}

TEST_CASE("a repeated call writes to whichever memory it is given") {
  const Array a = floats({1, 2, 3});
  for (int round = 0; round < 2; ++round) {
    std::vector<float> out(6);
    (a * 2).copy_to(Span(out.data(), {3}));
    CHECK(out == std::vector<float>{2, 4, 6, 0, 0, 0});
    (a * 3).copy_to(Span(out.data() + 5, {3}, {-1}));
    CHECK(out == std::vector<float>{2, 4, 6, 9, 6, 3});
    (a * 5).copy_to(Span(out.data(), {3}, {2}));
    CHECK(out == std::vector<float>{5, 4, 10, 9, 15, 3});

    std::vector<float> apart(5);
    const Span<const float> first_five(out.data(), {5});
    (borrow(first_five) + 1).copy_to(apart);
    CHECK(apart == std::vector<float>{6, 5, 11, 10, 16});
    (borrow(first_five) + 1).copy_to(Span(out.data() + 1, {5}));
    CHECK(out == std::vector<float>{5, 6, 5, 11, 10, 16});
  }
}

TEST_CASE("short and long chains are right, again and again" * sweep) {
  const Array a = floats({0, 1});
  for (int steps = 1; steps <= 100; steps += steps < 40 ? 1 : 30) {
    for (int round = 0; round < 2; ++round) {
      Array chain = a;
      for (int step = 0; step < steps; ++step) chain = std::move(chain) + a;
      CHECK(holds(chain, {0, steps + 1.0}));
    }
  }
}

}  // namespace
}  // namespace onepass::test
