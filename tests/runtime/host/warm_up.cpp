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

}  // namespace
}  // namespace onepass::test
