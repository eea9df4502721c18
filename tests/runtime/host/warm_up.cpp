#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("a function that is warmed up compiles nothing on its first call, at any size") {
  const auto f = vectorize<std::tuple<float, int>(float, int)>(
      [](auto x, auto n) { return std::tuple(x * 1.25F + n, n + 977); });
  const Work warming;
  f.warm_up();
  CHECK(warming.compilations() > 0);
  CHECK(warming.launches() == 0);

  const Work work;
  for (const int size : {2, 1000, 300'000}) {
    const auto [real, whole] = f(Array(std::vector<float>(size, 4)), Array(std::vector(size, 1)));
    eval(real, whole);
    CHECK(real.item(-1) == 6);
    CHECK(whole.item(-1) == 978);
  }
  CHECK(work.compilations() == 0);
}

TEST_CASE("so does an expression, whose arrays stay as they were") {
  const Array x(std::vector<std::int16_t>(50'000, 3));
  const auto spread = [](const Array<std::int16_t>& a) { return cumsum(a * 5 - max(a)); };
  const auto pending = spread(x);
  const Work warming;
  warm_up(pending);
  CHECK(warming.compilations() > 1);
  CHECK(warming.launches() == 0);

  const Work work;
  CHECK(pending.item(-1) == 600'000);
  CHECK(spread(Array(std::vector<std::int16_t>(50'000, 1))).item(-1) == 200'000);
  CHECK(work.compilations() == 0);
}

TEST_CASE("so does a kernel") {
  const auto kernel = jit([](View<int, 2> a) {
    auto [x, y] = grid<2>();
    a(y, x) += 977;
  });
  const Work warming;
  kernel.warm_up();
  CHECK(warming.compilations() == 1);
  CHECK(warming.launches() == 0);

  Array<int> a{{1, 2}, {3, 4}};
  const Work work;
  kernel.over(2, 2)(a);
  CHECK(a.item(1, 1) == 981);
  CHECK(work.compilations() == 0);
  CHECK_THROWS_AS(kernel.warm_up(Target::cpu.device(3)), DeviceError);
}

/// Warming up launches nothing, and leaves nothing for the call to compile.
void check_warms(const auto& warm, const auto& call) {
  const Work warming;
  warm();
  CHECK(warming.launches() == 0);
  const Work work;
  call();
  CHECK(work.compilations() == 0);
}

TEST_CASE("a function warms up for sample arguments") {
  const auto f = vectorize<float(float, float)>([](auto x, auto y) { return x * 9.75F - y; });
  const Array<float> square(Array(std::vector<float>(64 * 64, 2)).reshape({64, 64}));
  const Array<std::int16_t> narrow(std::vector<std::int16_t>(64, 1));
  const auto pending = square + 31;
  std::vector<float> values(64, 4);
  const auto check = [&](const auto&... arguments) {
    check_warms([&] { f.warm_up(arguments...); }, [&] { eval(f(arguments...)); });
  };
  const Work work;
  check(square, 1);
  CHECK(work.compilations() > 0);
  check(square.transpose(), square);
  check(square, narrow);
  check(pending, 2.5F);
  check(values, square);
  check(Span(values.data(), {32}, {2}), 3);
  check_warms([&] { f.warm_up(square * 3, 1); }, [&] { eval(f(square * 3, 1)); });
}

TEST_CASE("a kernel warms up for the strides of its arguments, and leaves them as they were") {
  const auto kernel = jit([](View<const int, 2> from, View<int, 2> to, Expr<int> n) {
    auto [x, y] = grid<2>();
    to(y, x) = from(y, x) * 613 + n;
  });
  const Array<int> a{{1, 2}, {3, 4}};
  const auto check = [&](const auto& from, auto& to, const auto& n) {
    check_warms([&] { kernel.over(2, 2).warm_up(from, to, n); },
                [&] { kernel.over(2, 2)(from, to, n); });
  };
  Array<int> out = a;
  kernel.warm_up(a.transpose(), out, 0);
  CHECK(out.item(1, 0) == 3);
  const Work work;
  kernel.over(2, 2)(a.transpose(), out, 0);
  CHECK(work.compilations() == 0);
  CHECK(out.item(1, 0) == 2 * 613);

  std::vector<int> values(4);
  Span<int> columns(values.data(), {2, 2}, {1, 2});
  check((a * 617).transpose(), columns, 1);
  CHECK(values[2] == 3 * 617 * 613 + 1);
  out = a.transpose();
  check(a - 619, out, max(a * 3));
  out = (a ^ 631).transpose();
  check(a, out, 0);
  out = a.transpose();
  check(out, out, 0);
  CHECK(out.item(0, 1) == 3 * 613);
  CHECK_THROWS_AS(kernel.warm_up(Array<int>{1}, out, 0), ShapeError);
}

TEST_CASE("and for its contended updates, replicas and blocks") {
  const auto count = jit([](View<int> bins, Expr<int> step) { bins[grid<1>() * step] += 641; });
  Array<int> few(std::vector<int>(8));
  Array<int> more(std::vector<int>(2000));
  for (Array<int>* bins : {&few, &more}) {
    for (const int step : {0, 1}) {
      check_warms([&] { count.over(8).warm_up(*bins, step); }, [&] { count.over(8)(*bins, step); });
    }
    CHECK(bins->item(0) == 9 * 641);
  }

  const auto reverse = jit([](View<int> a) {
    auto tile = shared<int>(4);
    const auto i = grid<1>();
    tile[i % 4] = a[i] + 643;
    sync_threads();
    a[i] = tile[3 - i % 4];
  });
  check_warms([&] { reverse[{2, 4}].warm_up(few); }, [&] { reverse[{2, 4}](few); });
  CHECK_NOTHROW(reverse.warm_up(few));
  CHECK_THROWS_AS(reverse.over(8).warm_up(few), LaunchError);
}

}  // namespace
}  // namespace onepass::test
