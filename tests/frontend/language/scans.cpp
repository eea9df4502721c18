#include "frontend/language/twin.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("scans run along any axis, or through all elements") {
  const Shape shape{3, 5, 19};
  for (const std::optional<int> axis : {std::optional<int>(), {0}, {1}, {-1}}) {
    check_all({sample(DType::float32, shape).scan("sum", axis),
               factors(DType::float32, shape).scan("prod", axis)});
  }
}

TEST_CASE("scans have the types of sum and prod" * sweep) {
  std::vector<Twin> results;
  for (const DType type : real_types) {
    results.push_back(sample(type, {67}).scan("sum", 0));
    results.push_back(factors(type, {67}).scan("prod", 0));
  }
  check_all(results);
  const Array<std::complex<float>> complex{{1, 2}, {3, -2}, {1, 1}};
  CHECK(holds(cumsum(complex), {1, 2, 4, 0, 5, 1}));
  CHECK(holds(cumprod(complex), {1, 2, 7, 4, 3, 11}));
}

TEST_CASE("scans carry across vectors, blocks and threads" * sweep) {
  for (const auto& [count, length] : row_sizes()) {
    CHECK(agrees(sample(DType::int32, {count, length}).scan("sum", 1)));
    CHECK(agrees(sample(DType::int32, {length, count}).scan("sum", 0)));
  }
  const Shape longest{scaled(large_length, 70'001)};
  check_all({sample(DType::float64, longest).scan("sum", 0),
             factors(DType::int8, longest).scan("prod", 0)});
}

TEST_CASE("scans compose with views, arithmetic and reductions") {
  const Twin a = sample(DType::int32, {37, 41});
  const Picks backwards{slice(), slice({}, {}, -1)};
  const Twin running = a.scan("sum", 1);
  check_all({a.transpose().scan("sum", std::nullopt), a[backwards].scan("sum", 1)[backwards],
             (a * a[{0}]).scan("sum", 0).scan("sum", 1), running[{slice(), -1}],
             running - a.reduce("sum", {1}, true), running.reduce("argmax", {1}),
             a.reduce("max", {0}).scan("sum", 0), a[{0, 0}].broadcast_to({50}).scan("sum", 0)});
}

TEST_CASE("a scan of nothing is empty, and one of a single number has one axis") {
  const Twin none = sample(DType::float32, {0, 3});
  check_all({none.scan("sum", 0), none.scan("prod", 1), none.scan("sum", std::nullopt),
             sample(DType::int8, {}).scan("sum", std::nullopt)});
}

TEST_CASE("NaN and infinity reach only the results after them") {
  for (const std::int64_t length : {std::int64_t{9}, scaled(large_length, 9001)}) {
    Values values(length, 1);
    values[length / 3] = exact_inf;
    values[2 * length / 3] = -exact_inf;
    CHECK(agrees(stored(DType::float32, values, {length}).scan("sum", 0)));
    values[2 * length / 3] = 0;
    CHECK(agrees(stored(DType::float32, values, {length}).scan("prod", 0)));
  }
}

TEST_CASE("a scan refuses a missing axis, with the shape") {
  CHECK_RAISES(ShapeError, "(2, 3)", cumsum(zeros({2, 3}), 2));
  CHECK_RAISES(ShapeError, "cumprod", cumprod(zeros({2, 3}), -3));
}

}  // namespace
}  // namespace onepass::test
