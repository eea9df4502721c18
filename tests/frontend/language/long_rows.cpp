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

/// Running sums and windows of 20, each rounded once from its exact value.
void check_float_sums(const Values& values) {
  constexpr std::int64_t window = 20;
  const auto rounded = [](Exact x) -> Exact { return static_cast<float>(x); };
  Values running;
  Values sums;
  Values means;
  Exact total = -0.0;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    running.push_back(rounded(total += values[i]));
    if (i + window > std::ssize(values)) continue;
    const Exact sum = std::accumulate(&values[i], &values[i] + window, Exact{0});
    sums.push_back(rounded(sum));
    means.push_back(rounded(sum / window));
  }
  const Array<> array = array_of(DType::float32, values);
  CHECK(holds(cumsum(array), running));
  CHECK(holds(rolling_sum(array, window), sums));
  CHECK(holds(rolling_mean(array, window), means));
}

TEST_CASE("so do their running sums and windows") {
  constexpr std::int64_t length = 4000;
  Values values = repeated({0x1p24, 1, -0x1p24, 1, 0x1p-10, 3, -5}, length);
  check_float_sums(values);
  check_float_sums(repeated({0x1p-147, 0x1p-145, 0x1p-130}, length));
  check_float_sums(Values(length, -0.0));
  values[3000] = -exact_inf;
  values[3900] = exact_inf;
  check_float_sums(values);
  values[77] = not_a_number;
  check_float_sums(values);

  // The sum goes far out of range, and comes back or meets an infinity.
  values.assign(9000, 0x1p127);
  values.resize(18'001, -0x1p127);
  check_float_sums(values);
  values[8999] = -exact_inf;
  check_float_sums(values);
}

TEST_CASE("a running sum of floats does not fall where it lies between two of them") {
  // The sum stays just below the midpoint. A pair rounds each small term up, and so passes it.
  for (int place = 2; place < 18; ++place) {
    Values values(4000, 0);
    values[0] = 1 + 0x1p-23;
    values[1] = 0x1p-24 - 12 * 0x1p-48;
    std::fill_n(values.begin() + place, 13, 5 * 0x1p-51);
    CHECK(std::ranges::is_sorted(values_of(cumsum(array_of(DType::float32, values)))));
  }
}

void check_float_spread(const Values& values) {
  const auto count = static_cast<Exact>(values.size());
  const Exact mean = std::accumulate(values.begin(), values.end(), Exact{0}) / count;
  Exact squares = 0;
  for (const Exact x : values) squares += (x - mean) * (x - mean);
  const Array<> array = array_of(DType::float32, values);
  CHECK(within_ulps(var(array), {static_cast<float>(squares / count)}, 1));
  CHECK(within_ulps(stddev(array), {static_cast<float>(std::sqrt(squares / count))}, 1));
}

TEST_CASE("the spread of floats keeps its digits at any offset and size") {
  constexpr std::int64_t length = 5000;
  const Values noise = whole_numbers(length, 3);
  for (const int exponent : {-149, -100, -68, -45, 0, 32, 55, 100}) {
    CAPTURE(exponent);
    for (const Exact offset : {Exact{0}, Exact{0x1p23}}) {
      Values values = noise;
      for (Exact& x : values) x = std::ldexp(x + offset, exponent);
      check_float_spread(values);
    }
  }
  check_float_spread(repeated({0x1.fffffep127, -0x1.fffffep127, 0}, length));
  check_float_spread(repeated({0.1F, 1e7F, -3.3F}, length));
  check_float_spread(repeated({0x1p-140, 0x1p-46, 0x1p-44, 0, 1, 0x1p54, 0x1p56}, length));
  check_float_spread(Values(length, 1e30F));
  for (const Exact bad : {exact_inf, Exact{not_a_number}}) {
    Values values = noise;
    values[1234] = bad;
    CHECK(holds(var(array_of(DType::float32, values)), {not_a_number}));
  }
}

}  // namespace
}  // namespace onepass::test
