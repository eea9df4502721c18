// Broadcasting, ranks and lengths.
#include "frontend/array/broadcast.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

void check_broadcast(const Shape& left, const Shape& right, const Shape& both) {
  INFO(left, " with ", right);
  const Values a = random_values(DType::int16, count_of(left), 1);
  const Values b = random_values(DType::int8, count_of(right), 2);
  const Array<> difference = array_of(DType::int16, a, left) - array_of(DType::int8, b, right);
  Values expected = broadcast(a, left, both);
  std::ranges::transform(expected, broadcast(b, right, both), expected.begin(), std::minus{});
  CHECK(difference.shape() == both);
  CHECK(holds(difference, expected));
}

TEST_CASE("a column times a row is a table") {
  const Array product = Array<double>{{1}, {2}, {3}} * Array<double>{{10, 20}};
  CHECK(product.shape() == Shape{3, 2});
  CHECK(holds(product, {10, 20, 20, 40, 30, 60}));
}

TEST_CASE("shapes broadcast as in NumPy") {
  check_broadcast({}, {}, {});
  check_broadcast({}, {1}, {1});
  check_broadcast({1, 1}, {37}, {1, 37});
  check_broadcast({5, 37}, {37}, {5, 37});
  check_broadcast({5, 37}, {5, 1}, {5, 37});
  check_broadcast({4, 1, 3}, {5, 1}, {4, 5, 3});
  check_broadcast({2, 3, 4, 5}, {2, 1, 1, 5}, {2, 3, 4, 5});
  check_broadcast({2, 1, 3, 1, 2, 1, 3}, {3, 1, 2, 1, 2, 1}, {2, 3, 3, 2, 2, 2, 3});
  check_broadcast({0, 3}, {3}, {0, 3});
  check_broadcast({4, 1}, {0}, {4, 0});
}

TEST_CASE("large broadcasts, with short rows and with long ones") {
  check_broadcast({70'001, 1}, {3}, {70'001, 3});
  check_broadcast({3, 1}, {70'001}, {3, 70'001});
  check_broadcast({61, 1, 59}, {57, 1}, {61, 57, 59});
}

TEST_CASE("an array has up to 64 axes") {
  std::vector<std::int64_t> extents(64, 1);
  extents[0] = 2;
  CHECK(holds(ones<int>(extents) + Array{10, 20}, {11, 21, 11, 21}));
  extents.push_back(1);
  CHECK_RAISES(LimitError, "65 axes are more than the limit of 64", zeros(extents));
}

TEST_CASE("every length gets its tail right, from one kernel") {
  const auto check_length = [](std::int64_t length) {
    CAPTURE(length);
    Values values = random_values(DType::uint8, length, 3);
    const Array<> scaled = array_of(DType::uint8, values) * 0.5;
    for (Exact& value : values) value /= 2;
    CHECK(holds(scaled, values));
  };
  check_length(2);
  const Work work;
  for (std::int64_t length = 3; length < 140; ++length) check_length(length);
  for (const std::int64_t length : {1023, 1024, 1025, 4097, 16383, 16384, 16385}) {
    check_length(length);
  }
  check_length(large_length);
  CHECK(work.compilations() == 0);
}

TEST_CASE("empty arrays have a type and a shape, and launch nothing") {
  const Work work;
  const Array<> result = sqrt(zeros<int>({0, 3}) + 1) < 2.0F;
  CHECK(result.shape() == Shape{0, 3});
  CHECK(holds(result, DType::bool_, {}));
  CHECK(holds(vectorize<int(int)>([](auto x) { return x; })(std::vector<int>()), {}));
  CHECK(work.launches() == 0);
}

TEST_CASE("shapes that do not fit are refused where they are written") {
  Array<int> a{1, 2, 3};
  const Array<int> pending = a * 2;
  const Array<int> column{{1}, {2}};
  CHECK_RAISES(ShapeError, "operator+: the shapes (3) and (2) do not broadcast", a + Array{1, 2});
  CHECK_RAISES(ShapeError, "where: the shapes (2, 3) and (4)", where(column, a, zeros(4)));
  CHECK_RAISES(ShapeError, "the shapes (3) and (0)", pending * zeros(0));
  CHECK_RAISES(ShapeError, "operator+=: the result has shape (2, 3), but the array has (3)",
               a += column);
  CHECK_RAISES(ShapeError, "zeros: the shape (2, -1) has a negative extent", zeros({2, -1}));
  CHECK(holds(a, {1, 2, 3}));
  CHECK(holds(pending, {2, 4, 6}));
}

TEST_CASE("sizes that overflow are refused") {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  CHECK_RAISES(LimitError, "ones: the size of a float64 array", ones({huge, huge}));
  CHECK_RAISES(LimitError, "overflows", zeros({huge, 0, huge}));
  CHECK_RAISES(LimitError, "operator*: the size", ones({huge, 1}) * ones({huge}));
  CHECK_RAISES(LimitError, "astype: the size", ones<bool>({huge << 21}).astype<double>());
  CHECK_RAISES(LimitError, "operator+: the size", ones<bool>({huge << 21}) + 1.0);
  CHECK_RAISES(LimitError, "arange: ", arange(INT64_MAX));
  CHECK_RAISES(LimitError, "arange: ", arange(0.0, inf));
  CHECK_RAISES(ValueError, "the step is 0", arange(0, 5, 0));
  CHECK_RAISES(ValueError, "no range from 0 to nan", arange(0, not_a_number));
  CHECK_RAISES(ShapeError, "linspace: the count is -1", linspace(0, 1, -1));
}

TEST_CASE("an allocation that fails leaves every array usable") {
  const Array<double> small = Array<double>{1, 2} * 2;
  const Array<double> vast = ones({std::int64_t{1} << 54, 1}) + small;
  CHECK_RAISES(MemoryError, "bytes", eval(vast, small));
  CHECK(vast.item(0) == 3);
  CHECK_RAISES(MemoryError, "bytes", vast.to_vector());
  CHECK(holds(small, {2, 4}));
  CHECK(vast.size() == std::int64_t{1} << 55);
}

}  // namespace
}  // namespace onepass::test
