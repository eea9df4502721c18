#include <cmath>
#include <random>

#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("bincount has a bin for each value up to the greatest, or minlength") {
  const Array<int> x{0, 2, 2};
  CHECK(holds(bincount(x), DType::int64, {1, 0, 2}));
  CHECK(holds(bincount(x, {.minlength = 5}), {1, 0, 2, 0, 0}));
  CHECK(holds(bincount(x, {.minlength = 1}), {1, 0, 2}));
  CHECK(holds(bincount(x, Array<float>{0.5, 1, 2}), DType::float64, {0.5, 0, 3}));
  CHECK(holds(bincount(x, x, {.minlength = 4}), DType::float64, {0, 0, 4, 0}));
  CHECK(holds(bincount(x(slice(1, {})), x(slice({}, {}, -2))), {0, 0, 2}));
  CHECK(bincount(x).target() == default_target());

  CHECK(bincount(Array<int>()).shape() == Shape{0});
  CHECK(holds(bincount(Array<int>(), {.minlength = 2}), DType::int64, {0, 0}));
  CHECK(holds(bincount(Array<int>(), Array<int>(), {.minlength = 2}), DType::float64, {0, 0}));
}

TEST_CASE("bincount takes every integer type, up to its greatest value") {
  for (const DType type : real_types) {
    if (type == DType::float32 || type == DType::float64) continue;
    CHECK(holds(bincount(array_of(type, {1, 0, 1})), {1, 2}));
  }
  CHECK(bincount(Array<std::uint8_t>{255, 255}).item(255) == 2);
  CHECK(bincount(Array<std::int8_t>{127}).size() == 128);
}

TEST_CASE("bincount agrees with a plain loop for few bins and many") {
  std::mt19937 random(2);
  for (const unsigned bins : {1, 7, 5000, 300'001}) {
    const std::int64_t length = bins == 7 ? large_length : large_length / 3;
    std::vector<int> values(length);
    std::vector<double> weights(length);
    Values counts(bins);
    Values sums(bins);
    for (std::int64_t i = 0; i < length; ++i) {
      values[i] = static_cast<int>(random() % bins);
      // Sums of these are exact in any order.
      weights[i] = std::ldexp(static_cast<int>(random()), values[i] % 600 - 300);
      counts[values[i]] += 1;
      sums[values[i]] += weights[i];
    }
    CAPTURE(bins);
    CHECK(holds(bincount(Array(values), {.minlength = bins}), counts));
    CHECK(holds(bincount(Array(values), Array(weights), {.minlength = bins}), sums));
  }
}

TEST_CASE("a bin's sum depends only on its own weights, whatever their size") {
  const Array<int> bins{0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 7, 7, 8, 8};
  const Array<double> weights{inf,    1,     inf,   -inf, not_a_number, 2,   5e-324, 5e-324,
                              -1e308, 1e308, 1e308, -0.0, 0.1,          0.2, 1,      -0x1p-53};
  CHECK(holds(bincount(bins, weights), {inf, not_a_number, not_a_number, 2 * 5e-324, -1e308, inf, 0,
                                        0.1 + 0.2, 1 - 0x1p-53}));
}

TEST_CASE("weighted sums are accurate, and the same each time") {
  const auto weights = uniform({30'001}, 1);
  const auto bins = arange<int>(weights.size()) % 3;
  Values sums(3);
  for (std::size_t i = 0; const double weight : weights.to_vector()) sums[i++ % 3] += weight;
  CHECK(within_ulps(bincount(bins, weights), sums, 100));
  CHECK(bincount(bins, weights).to_vector() == bincount(bins, weights).to_vector());
}

TEST_CASE("bincount says what is wrong with its arguments") {
  const Array<int> x{1, 2};
  CHECK_RAISES(ValueError, "holds -3", bincount(Array<int>{1, -3}));
  CHECK_RAISES(ValueError, "minlength is -1", bincount(x, {.minlength = -1}));
  CHECK_RAISES(TypeError, "float64", bincount(Array<>(ones({2}))));
  CHECK_RAISES(TypeError, "complex64", bincount(x, Array<>(ones<std::complex<float>>({2}))));
  CHECK_RAISES(ShapeError, "(2, 2)", bincount(ones<int>({2, 2})));
  CHECK_RAISES(ShapeError, "shape (3), but the array has (2)", bincount(x, ones({3})));
  CHECK_RAISES(LimitError, "18446744073709551615", bincount(Array<std::uint64_t>{UINT64_MAX}));
  CHECK_RAISES(LimitError, "2^53", bincount(x, {.minlength = INT64_MAX}));
  CHECK_THROWS_AS(eval(bincount(Array<std::int64_t>{1L << 52})), MemoryError);
}

}  // namespace
}  // namespace onepass::test
