// `compile`, `iterate` and `iterate_while`.
#include <thread>

#include "support/test.hpp"

namespace onepass::test {
namespace {

using Counter = Array<std::int64_t>;
using Ints = Array<int>;

TEST_CASE("a function is recorded once for each set of shapes and types") {
  int recordings = 0;
  const auto f = compile([&](const auto& x, const Array<double>& scale) {
    ++recordings;
    return std::tuple{x * scale, sum(x)};
  });
  CHECK(holds(std::get<0>(f(Ints{1, 2}, 0.5)), {0.5, 1}));
  const Work work;
  const auto [scaled, total] = f(Ints{3, 4}, 2.0);
  CHECK(work.launches() == 0);
  CHECK(holds(scaled, {6, 8}));
  const std::int64_t launches = work.launches();
  CHECK(holds(total, {7}));
  CHECK(work.launches() == launches);
  CHECK(work.compilations() == 0);

  CHECK(holds(std::get<0>(f(Ints{1, 2, 3}(slice({}, {}, -2)), full({}, 3.0))), {9, 3}));
  CHECK(recordings == 1);
  CHECK(holds(std::get<1>(f(Ints{1, 2, 3}, 1.0)), {6}));
  CHECK(holds(std::get<1>(f(Array<float>{1, 2}, 1.0)), {3}));
  CHECK(recordings == 3);
}

TEST_CASE("a compiled function may return its arguments, captures and empty arrays") {
  std::vector memory{5, 6};
  const Ints captured = borrow(memory) * 2;
  const auto f = compile([&](const std::vector<Ints>& all, const Ints& number) {
    Ints changed = all[0];
    changed.assign({0}, number);
    return std::tuple{std::vector{changed, all[0], changed, all[1]}, captured, number,
                      all[0](slice(1, {}))};
  });
  const Ints given{1, 2};
  for (const double number : {7, 8}) {
    const auto [list, kept, same, tail] = f(std::vector{given, Ints()}, static_cast<int>(number));
    memory = {0, 0};
    REQUIRE(list.size() == 4);
    CHECK(holds(concatenate(list), {number, 2, 1, 2, number, 2}));
    CHECK(holds(kept, {10, 12}));
    CHECK(holds(same, {number}));
    CHECK(holds(tail, {2}));
  }
}

TEST_CASE("a recording takes what borrowed memory holds when it is used") {
  const auto add_chunks = [](Ints a) {
    std::vector<int> chunk;
    for (int k = 1; k <= 3; ++k) {
      chunk.assign(2, k);
      a += borrow(chunk);
    }
    return concatenate({a, borrow(chunk)})(slice(1, 3));
  };
  CHECK(holds(compile(add_chunks)(Ints{0, 0}), {6, 3}));
  CHECK(holds(iterate(2, add_chunks, Ints{0, 0}), {9, 3}));
}

TEST_CASE("a loop of no trips checks no index") {
  const Ints a{1, 2};
  CHECK(holds(iterate(0, [&](const Ints& x) { return x + take(a, a + 5); }, a), {1, 2}));
}

TEST_CASE("warm_up of a compiled function leaves nothing to compile") {
  const auto f = compile(
      [](const Array<float>& m, const Array<float>& bias) { return tanh(sum(m * m, 0) + bias); });
  const Array m = arange<float>(12).reshape({3, 4}).copy().transpose();
  const Work warming;
  f.warm_up(m, 1.0F);
  CHECK(warming.launches() == 0);
  const Work call;
  CHECK(f(m, -14.0F).item(0) == 0);
  CHECK(call.compilations() == 0);
}

TEST_CASE("threads share a compiled function and its pending results") {
  const auto f = compile([](const Ints& a) { return std::tuple{roll(a, 1) + a, a * 2}; });
  const auto results = f(Ints{1, 2, 3});
  std::array<bool, 4> are_right{};
  std::vector<std::jthread> threads;
  threads.reserve(are_right.size());
  for (std::size_t i = 0; i < are_right.size(); ++i) {
    threads.emplace_back([&, i] {
      const Ints& shared = i % 2 == 0 ? std::get<0>(results) : std::get<1>(results);
      are_right[i] = std::get<1>(f(shared)).item(2) == (i % 2 == 0 ? 10 : 12);
    });
  }
  threads.clear();
  CHECK(std::ranges::count(are_right, true) == 4);
}

TEST_CASE("an elementwise loop is one launch") {
  const Ints rates = Ints{1, 2, 3}.copy();
  const auto step = [&](const Counter& i, const Ints& a, const Ints& b, const Counter& total) {
    return std::tuple{b, (a + b * rates) % 1000, total + i};
  };
  const Work work;
  const auto [a, b, total] = iterate(10, step, zeros<int>({3}), ones<int>({3}), std::int64_t{0});
  eval(a, b);
  if (fuses()) CHECK(work.launches() == 1);
  CHECK(holds(a, {55, 378, 837}));
  CHECK(holds(total, {45}));
}

TEST_CASE("a loop of no trips gives its state, and a negative count is refused") {
  const auto step = [](const Ints& a) { return roll(a, 1); };
  const Ints start{1, 2, 3};
  Ints same = iterate(0, step, start);
  same.assign({0}, 9);
  CHECK(holds(same, {9, 2, 3}));
  CHECK(holds(iterate(sum(start) - 2, step, start), {3, 1, 2}));
  CHECK(holds(start, {1, 2, 3}));
  CHECK_RAISES(ValueError, "negative", iterate(-1, step, start));
}

TEST_CASE("a state may be swapped, repeated or left alone") {
  const auto wave = [](const std::vector<Ints>& u, const Ints& still) {
    const Ints next = roll(u[0], 1) + roll(u[0], -1) - u[1] + still;
    return std::tuple{std::vector{next, u[0], next}, still};
  };
  const Ints start{0, 1, 0, 0};
  const auto [u, still] = iterate(3, wave, std::vector{start, start, start}, Ints{0, 0, 0, 1});
  CHECK(holds(u[0], {3, 1, 3, 0}));
  CHECK(holds(u[1], {0, 1, 0, 3}));
  CHECK(holds(u[2], {3, 1, 3, 0}));
  CHECK(holds(still, {0, 0, 0, 1}));
  CHECK(holds(start, {0, 1, 0, 0}));
}

TEST_CASE("a sweep by the counter writes one row in each trip") {
  const auto step = [](const Counter& i, Ints a) {
    a.assign({i + 1}, a(i + 1) + a(i));
    return a;
  };
  const Ints start = ones<int>({40, 200}).copy();
  const Ints swept = iterate(39, step, start);
  if (fuses()) {
    const Plan plan = explain(swept);
    CHECK(plan.to_string().find("a loop of 39 trips: kernel 0") != std::string::npos);
    CHECK(plan.kernels().at(0).bytes_written() == 200 * 4);
  }
  CHECK(holds(swept(slice(-2, {}), 199), {39, 40}));

  const Ints too_far = iterate(40, step, start * 1);
  for (int read = 0; read < 2; ++read) CHECK_RAISES(IndexError, "index 40", eval(too_far));
  CHECK(sum(start).item() == 8000);
}

TEST_CASE("loops and compiled functions nest") {
  const auto halve_until_small = compile([](const Ints& a) {
    return iterate_while([](const Ints& x) { return max(x) > 100; },
                         [](const Ints& x) { return x / 2; }, a);
  });
  const auto triangle = [&](const Counter& i, const Ints& a) {
    return halve_until_small(iterate(
        i, [&](const Counter& j, const Ints& b) { return roll(b, 1) + a + (i * j).astype<int>(); },
        a));
  };
  std::array expected{1, 5};
  for (int i = 0; i < 6; ++i) {
    std::array b = expected;
    for (int j = 0; j < i; ++j) b = {b[1] + expected[0] + i * j, b[0] + expected[1] + i * j};
    while (std::max(b[0], b[1]) > 100) b = {b[0] / 2, b[1] / 2};
    expected = b;
  }
  CHECK(iterate(6, triangle, Ints{1, 5}).to_vector() == std::vector{expected[0], expected[1]});
}

TEST_CASE("a loop on single numbers stops by itself") {
  const auto [n, trips] =
      iterate_while([](const Ints& x, const Ints&) { return x > 1; },
                    [](const Ints& x, const Ints& count) {
                      return std::tuple{where(x % 2 == 0, x / 2, 3 * x + 1), count + 1};
                    },
                    27, 0);
  CHECK(trips.item() == 111);
  CHECK(n.item() == 1);
}

TEST_CASE("the counter seeds random numbers") {
  const Array walked = iterate(
      3, [](const Counter& i, const Array<double>& x) { return x + uniform({2, 3}, i); },
      zeros({2, 3}));
  CHECK(holds(walked, values_of(uniform({2, 3}, 0) + uniform({2, 3}, 1) + uniform({2, 3}, 2))));
}

TEST_CASE("a recording has no values, and its state keeps its form") {
  const Ints a{2, 1};
  CHECK_RAISES(TraceError, "no values",
               compile([](const Ints& x) { return x / sum(x).item(); })(a));
  CHECK_RAISES(TraceError, "no values", iterate(2, [](const Ints& x) { return unique(x); }, a));
  CHECK_RAISES(TraceError, "astype", iterate(2, [](const Ints& x) { return x * 0.5; }, a));
  CHECK_RAISES(TraceError, "final shape", iterate(2, [](const Ints& x) { return pad(x, 1); }, a));
  CHECK_RAISES(TraceError, "all of the state",
               iterate(2, [](const Ints& x, const Ints&) { return x; }, a, a));
  CHECK_RAISES(
      TraceError, "any or all",
      iterate_while([](const Ints& x) { return x > 0; }, [](const Ints& x) { return x - 1; }, a));

  Ints leaked;
  eval(iterate(1, [&](const Ints& x) { return leaked = x + 1; }, a));
  CHECK_RAISES(TraceError, "no values", leaked.item(0));
  CHECK_RAISES(TraceError, "another call",
               iterate(1, [&](const Ints& x) { return x + leaked; }, a));
  CHECK(holds(a + 1, {3, 2}));
}

}  // namespace
}  // namespace onepass::test
