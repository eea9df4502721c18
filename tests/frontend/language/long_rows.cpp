// Scans and windows over rows that a GPU takes in several tiles.
#include <cmath>

#include "frontend/language/twin.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Whole numbers from -8 to 8, whose sums are exact in any order.
Values whole_numbers(std::int64_t count, unsigned seed) {
  Values values = random_values(DType::uint16, count, seed);
  for (Exact& value : values) value = std::fmod(value, 17) - 8;
  return values;
}

void check_running_sums(DType type, std::int64_t rows, std::int64_t length) {
  CAPTURE(type);
  CAPTURE(length);
  const Values values = whole_numbers(rows * length, 1);
  Values sums = values;
  for (std::int64_t i = 0; i < rows * length; ++i) sums[i] += i % length > 0 ? sums[i - 1] : 0;
  CHECK(holds(cumsum(array_of(type, values, {rows, length}), 1), sums));
}

TEST_CASE("running sums carry from tile to tile, and start afresh in each row") {
  for (const std::int64_t length : {3840, 3841, 50'001})
    check_running_sums(DType::float32, 3, length);
  check_running_sums(DType::int8, 1, 20'001);
}

TEST_CASE("so they do for every length of tile" * sweep) {
  for (const DType type : {DType::int32, DType::float64}) {
    for (const std::int64_t length : {512, 769, 1793, 9000}) check_running_sums(type, 2, length);
  }
  const auto z = full({9000}, std::complex<double>(1, -2));
  CHECK(holds(cumsum(z) - z * (arange(9000) + 1), Values(18'000, 0)));
  const auto halves = where(arange(9000) % 2 == 0, 0.5, 2.0);
  CHECK(holds(cumprod(halves), repeated({0.5, 1}, 9000)));
}

TEST_CASE("a long running sum has the same bits each time, and never falls") {
  const Array<double> x = exp(40 * uniform({60'001}, 1)).copy();
  const std::vector<double> first = cumsum(x).to_vector();
  CHECK(std::ranges::is_sorted(first));
  for (int again = 0; again < 3; ++again) CHECK((cumsum(x).to_vector() == first));
}

void check_windows(DType type, std::int64_t length, std::int64_t window) {
  CAPTURE(type);
  CAPTURE(window);
  constexpr std::int64_t rows = 2;
  Values values = whole_numbers(rows * length, 2);
  // The greatest of a long window is not always the same.
  for (std::int64_t i = 0; i < rows * length; i += 997) values[i] = i % 101;
  Values sums;
  Values greatest;
  for (std::int64_t first = 0; first < rows * length; ++first) {
    if (first % length > length - window) continue;
    const Exact* begin = &values[first];
    sums.push_back(std::accumulate(begin, begin + window, Exact{0}));
    greatest.push_back(*std::max_element(begin, begin + window));
  }
  const Array<> array = array_of(type, values, {rows, length});
  CHECK(holds(rolling_sum(array, window), sums));
  CHECK(holds(rolling_max(array, window), greatest));
}

TEST_CASE("windows reach from tile to tile") {
  for (const std::int64_t window : {17, 22, 128, 256}) check_windows(DType::float32, 4001, window);
}

TEST_CASE("so do those as long as a tile, or longer" * sweep) {
  for (const std::int64_t window : {257, 2000, 2560, 2561, 6000})
    check_windows(DType::float64, 6001, window);
  for (const std::int64_t length : {512, 768, 1792}) check_windows(DType::int8, length, length - 1);
  const auto x = arange(5000) % 2 + 1e9;
  CHECK(holds(rolling_stddev(x, 100), Values(4901, 0.5)));
}

TEST_CASE("sums of floats keep what a float would round away, and do not overflow early") {
  Values values = repeated({0x1p24, 1, -0x1p24, 1, 0x1p-10}, 40'000);
  CHECK(holds(sum(array_of(DType::float32, values)), {16'000 + 8000 * 0x1p-10}));
  CHECK(holds(sum(array_of(DType::float32, repeated({0x1p127, -0x1p127}, 40'000))), {0}));
  CHECK(holds(sum(array_of(DType::float32, Values(40'000, 0x1p-149))), {40'000 * 0x1p-149}));
  values[30'000] = -exact_inf;
  CHECK(holds(sum(array_of(DType::float32, values)), {-inf}));
  values[77] = exact_inf;
  CHECK(holds(sum(array_of(DType::float32, values)), {not_a_number}));
}

}  // namespace
}  // namespace onepass::test
