// Rolling windows.
#include <cmath>

#include "frontend/language/twin.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

void check_rolling(const Twin& a, std::int64_t window, int axis) {
  std::vector<Twin> results;
  results.reserve(rolling_names.size());
  for (const std::string_view name : rolling_names)
    results.push_back(a.rolling(name, window, axis));
  check_all(results);
}

TEST_CASE("windows have any length, from one element to the whole axis" * sweep) {
  const Twin a = sample(DType::float64, {300});
  for (const std::int64_t window :
       {1, 2, 3, 8, 9, 16, 17, 32, 33, 64, 65, 100, 150, 151, 299, 300}) {
    check_rolling(a, window, 0);
  }
}

TEST_CASE("windows run along any axis, of any view" * sweep) {
  const Twin a = sample(DType::float32, {71, 3, 67});
  for (const std::int64_t window : {3, 40}) {
    check_rolling(a, window, 0);
    check_rolling(a, window, -1);
    check_rolling((a + a).transpose({1, 2, 0})[{ellipsis, slice({}, {}, -2)}], window, 1);
  }
  check_rolling(sample(DType::float32, {0, 50}), 40, 1);
}

TEST_CASE("windows cross blocks and threads") {
  const Twin a = sample(DType::float64, {scaled(large_length, 5003)}).scan("sum", 0);
  for (const std::int64_t window : {5, 50}) {
    check_all({a.rolling("min", window, 0), a.rolling("sum", window, 0)});
  }
  // A random walk, so that the extremes of a long window keep changing.
  const Twin shorter = a[{slice(0, 5003)}];
  check_all({shorter.rolling("max", 2000, 0), shorter.rolling("mean", 2000, 0)});
}

TEST_CASE("rolling results have the types of the reductions" * sweep) {
  for (const DType type : {DType::bool_, DType::int8, DType::uint64}) {
    check_rolling(sample(type, {100}), 40, 0);
  }
  const Array<std::complex<float>> complex{{1, 2}, {3, -2}, {1, 4}};
  CHECK(holds(rolling_sum(complex, 2), {4, 0, 4, 2}));
  CHECK(holds(rolling_mean(complex, 2), {2, 0, 2, 1}));
  const Array turns = make_complex(arange(100) % 2 * 6.0, arange(100) % 2 * 8.0);
  CHECK(holds(rolling_sum(turns, 40), repeated({120, 160}, 122)));
  CHECK(within_ulps(rolling_stddev(turns, 40), Values(61, 5), 16));
  CHECK_RAISES(TypeError, "complex", rolling_max(Array<>(complex), 2));
}

TEST_CASE("a window depends only on its own values") {
  for (const std::int64_t window : {4, 50}) {
    Values values = sample(DType::float64, {700}).values;
    values[0] = values[333] = not_a_number;
    values[99] = values[450] = values[699] = exact_inf;
    values[200] = values[452] = -exact_inf;
    check_rolling(stored(DType::float64, values, {700}), window, 0);

    // A running total would never recover the digits that this one pushes out.
    for (const std::int64_t position : {std::int64_t{0}, window - 1, window, window + 1}) {
      values = sample(DType::float64, {200}).values;
      values[position] = 1e30;
      const Twin a = stored(DType::float64, values, {200});
      for (const char* name : {"sum", "mean", "stddev"}) {
        const Twin result = a.rolling(name, window, 0);
        CHECK(agrees(result[{slice(position + 1, {})}]));
        CHECK(agrees(result[{slice(0, std::max<std::int64_t>(0, position - window + 1))}]));
      }
    }
  }
}

TEST_CASE("a rolling deviation survives a large mean, and is 0 where nothing changes") {
  for (const std::int64_t window : {4, 50}) {
    CAPTURE(window);
    const Array steps = arange(window + 99) % 2 + 1e9;
    CHECK(within_ulps(rolling_stddev(steps, window), Values(100, 0.5), 1 << 30));
    const Exact corrected = 0.5L * std::sqrt(static_cast<Exact>(window) / (window - 1));
    CHECK(
        within_ulps(rolling_stddev(steps - 1e9, window, {.ddof = 1}), Values(100, corrected), 32));
    CHECK(holds(rolling_stddev(full({window + 99}, 1e9), window), Values(100, 0)));
  }
}

TEST_CASE("a window that does not fit is refused, with the shape") {
  const Array a = zeros({2, 3});
  CHECK_RAISES(ShapeError, "(2, 3)", rolling_sum(a, 4));
  CHECK_RAISES(ShapeError, "(2, 3)", rolling_max(a, 3, 0));
  CHECK_RAISES(ShapeError, "(2, 3)", rolling_mean(a, 0));
  CHECK_RAISES(ShapeError, "(2, 3)", rolling_min(a, -1));
  CHECK_RAISES(ShapeError, "rolling_stddev", rolling_stddev(a, 1, 2));
}

}  // namespace
}  // namespace onepass::test
