// Lanes and pieces take elements in another order than a plain loop, which only rounding may show.
#include <random>

#include "support/test.hpp"

namespace onepass::test {
namespace {

Array<double> alternating(double even, double odd, std::int64_t count) {
  return where(arange(count) % 2 == 0, even, odd).copy();
}

TEST_CASE("products do not overflow where the plain loop does not") {
  CHECK(prod(arange(400.0)).item() == 0);
  CHECK(cumprod(arange(1e5)).item(-1) == 0);
  const Array<double> halves = alternating(2, 0.5, 40'000);
  CHECK(prod(halves).item() == 1);
  CHECK(prod(halves.astype<float>()).item() == 1);
  const auto times = vectorize<double(double, double)>([](auto a, auto b) { return a * b; });
  CHECK(times.reduce(halves).item() == 1);
  CHECK(prod(halves * std::complex<double>(0, 1)).item() == std::complex<double>(1, 0));

  // The running product goes between 2^-700 and 2^700, so that a part's may be 2^1400.
  const auto rises = (arange(70'000) + 1) / 2 % 2 == 1;
  const auto running = cumprod(where(rises, 0x1p700, 0x1p-700)).to_vector();
  CHECK(std::ranges::count(running, 1.0) == 35'000);
  CHECK(std::ranges::count(running, 0x1p700) == 17'500);
}

TEST_CASE("products keep their signs, their infinities and their smallest numbers") {
  const auto of = [](std::vector<double> values) {
    values.resize(100, 1.0);
    return prod(Array(values)).item();
  };
  constexpr double least = std::numeric_limits<double>::denorm_min();
  constexpr double endless = std::numeric_limits<double>::infinity();
  CHECK(identical(of({-1e-300, 1e-300}), -0.0));
  CHECK(identical(of({1e300, 1e300, -0.0, 1e300}), -0.0));
  CHECK(of({1e300, -1e300}) == -endless);
  CHECK(of({1e-300, 1e-300, endless, 1e-300}) == endless);
  CHECK(std::isnan(of({0, 2, endless})));
  CHECK(of({least, 3}) == 3 * least);
  CHECK(of({least, 0x1p1023, least, 0x1p1023}) == 0x1p-102);
}

TEST_CASE("sums do not overflow where the plain loop does not") {
  const Array<double> swings = alternating(0x1p1023, -0x1p1023, 70'001);
  CHECK(sum(swings).item() == 0x1p1023);
  CHECK(mean(swings(slice(0, 64 * 1024)) + 0x1p1021).item() == 0x1p1021);

  std::vector<double> values(64);
  values[16] = -1e308;
  values[17] = values[18] = 1e308;
  CHECK(cumsum(Array(values)).item(-1) == 1e308);
  CHECK(rolling_sum(Array(values), 17).item(2) == 1e308);

  values.assign(1 << 16, 0);
  values[0] = -1e308;
  values[1 << 15] = values[(1 << 15) + 1] = 1e308;
  CHECK(bincount(zeros<int>({1 << 16}), Array(values)).item() == 1e308);
}

TEST_CASE("a running sum of numbers that are not negative never falls" * sweep) {
  std::mt19937_64 random(5);
  std::vector<double> values(1'000'000);
  for (double& value : values)
    value = random() % 2 == 0 ? 0 : std::generate_canonical<double, 53>(random);
  const Array<double> array(values);
  CHECK(std::ranges::is_sorted(cumsum(array).to_vector()));
  for (const std::int64_t columns : {4, 100}) {
    const auto sums = cumsum(array.reshape({-1, columns}), 0);
    CHECK(all(sums(slice(1, {})) >= sums(slice(0, -1))).item());
  }
}

TEST_CASE("the variance of finite numbers is never NaN") {
  constexpr double endless = std::numeric_limits<double>::infinity();
  CHECK(stddev(Array<double>{1e200, -1e200}).item() == endless);
  CHECK(var(alternating(1.7e308, -1.7e308, 1000)).item() == endless);
  CHECK(var(alternating(1.7e308, 1.7e308, 1000)).item() == 0);
  CHECK(stddev(alternating(0x1p507, -0x1p507, 1000)).item() == doctest::Approx(0x1p507));
  CHECK(std::isnan(var(alternating(1, endless, 1000)).item()));
  CHECK(all(rolling_stddev(alternating(1e200, -1e200, 100), 20) == endless).item());
}

}  // namespace
}  // namespace onepass::test
