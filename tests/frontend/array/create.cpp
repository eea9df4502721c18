// Making arrays, and reading them back.
#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("braces give values, never a shape") {
  CHECK(holds(Array<int>{3}, {3}));
  CHECK(holds(Array<float>{2, 3}, DType::float32, {2, 3}));
  CHECK(holds(Array{1.5, 2.5}, DType::float64, {1.5, 2.5}));
  CHECK(holds(Array{true, false}, DType::bool_, {1, 0}));
  CHECK(Array<int>{}.shape() == Shape{0});
}

TEST_CASE("nested braces give rows") {
  const Array<int> matrix{{1, 2, 3}, {4, 5, 6}};
  CHECK(matrix.shape() == Shape{2, 3});
  CHECK(holds(matrix, {1, 2, 3, 4, 5, 6}));
  CHECK(Array<double>{{1}, {2}, {3}}.shape() == Shape{3, 1});
  CHECK(Array<double>{{10, 20}}.shape() == Shape{1, 2});
  CHECK(Array<double>{{10}}.shape() == Shape{1, 1});
  CHECK(holds(Array{{1.0F, 2.0F}, {3.0F, 4.0F}}, DType::float32, {1, 2, 3, 4}));
  CHECK(holds(Array<bool>{{true, false}, {false, true}}, {1, 0, 0, 1}));
  CHECK_RAISES(ShapeError, "one row has 2 values and another 1", Array<int>{{1, 2}, {3}});
}

TEST_CASE("a pair in braces is a complex number, not a row") {
  const Array<std::complex<float>> numbers{{1, 2}, {3, 4}};
  CHECK(numbers.shape() == Shape{2});
  CHECK(holds(numbers, {1, 2, 3, 4}));
  const std::complex<double> i(0, 1);
  CHECK(Array{{i, i, i}, {i, i, i}}.shape() == Shape{2, 3});
}

TEST_CASE("an array copies the vector that it is made from") {
  std::vector<int> values{1, 2, 3, 4};
  const Array square(values, {2, 2});
  values[0] = 99;
  CHECK(holds(square, {1, 2, 3, 4}));
  CHECK(Array<int>({1, 2, 3, 4}, {4, 1}).shape() == Shape{4, 1});
  CHECK(square.target() == default_target());
  CHECK_RAISES(ShapeError, "4 values cannot fill the shape (3, 2)", Array(values, {3, 2}));
}

TEST_CASE("every type keeps its edge values through a kernel") {
  std::vector<Array<>> copies;
  for (const DType type : real_types) {
    const Array<> stored = array_of(type, repeated(edge_values(type), 67));
    copies.push_back(where(ones<bool>({67}), stored, stored));
  }
  eval(copies);
  for (std::size_t i = 0; i < copies.size(); ++i) {
    CHECK(holds(copies[i], real_types[i], repeated(edge_values(real_types[i]), 67)));
  }
}

TEST_CASE("zeros, ones and full") {
  CHECK(holds(zeros({2, 2}), DType::float64, {0, 0, 0, 0}));
  CHECK(holds(ones<std::uint8_t>(3), DType::uint8, {1, 1, 1}));
  CHECK(holds(ones<std::complex<float>>(2), DType::complex64, {1, 0, 1, 0}));
  CHECK(holds(full({2}, -0.0F), DType::float32, {-0.0, -0.0}));
  CHECK(holds(full<int>({large_length}, 2.0), DType::int32, repeated({2}, large_length)));
  CHECK(full({}, 7).shape().empty());
  CHECK(full({}, 7).item() == 7);
  CHECK(holds(zeros({0, 3}), {}));
}

TEST_CASE("arange") {
  CHECK(holds(arange(4), DType::int64, {0, 1, 2, 3}));
  CHECK(holds(arange(2, 9, 3), {2, 5, 8}));
  CHECK(holds(arange(2, 8, 3), {2, 5}));
  CHECK(holds(arange(5, -2, -3), {5, 2, -1}));
  CHECK(holds(arange(5U, 0U, -2), {5, 3, 1}));
  CHECK(holds(arange(5, 2), {}));
  CHECK(holds(arange(-3), {}));
  CHECK(holds(arange(0, 1, 0.25), DType::float64, {0, 0.25, 0.5, 0.75}));
  CHECK(holds(arange(2.5F), DType::float32, {0, 1, 2}));
  CHECK(holds(arange<std::uint8_t>(254, 256), DType::uint8, {254, 255}));
  CHECK(holds(arange(INT64_MIN, INT64_MAX, INT64_MAX), {INT64_MIN, -1, INT64_MAX - 1}));
  CHECK(holds(arange<std::uint64_t>(UINT64_MAX - 2, UINT64_MAX), {UINT64_MAX - 2, UINT64_MAX - 1}));

  Values counted(large_length);
  std::iota(counted.begin(), counted.end(), 0);
  CHECK(holds(arange(large_length), counted));
}

TEST_CASE("linspace hits both ends") {
  CHECK(holds(linspace(0, 1, 5), DType::float64, {0, 0.25, 0.5, 0.75, 1}));
  CHECK(holds(linspace(3, 9, 1), {3}));
  CHECK(holds(linspace(3, 9, 0), {}));
  CHECK(holds(linspace<int>(-1, 1, 5), {-1, -1, 0, 0, 1}));
  CHECK_RAISES(ValueError, "from 0 to inf is not a finite", linspace(0, inf, 3));
  const Array fine = linspace(0.1, 0.7, large_length);
  CHECK(fine.item(0) == 0.1);
  CHECK(fine.item(-1) == 0.7);
}

TEST_CASE("item takes an index for each axis, or a flat one") {
  const Array<int> matrix{{1, 2, 3}, {4, 5, 6}};
  CHECK(matrix.item(1, 0) == 4);
  CHECK(matrix.item(-1, -2) == 5);
  CHECK(matrix.item(5) == 6);
  CHECK(matrix.item<double>(-6) == 1.0);
  CHECK(matrix.item<std::complex<double>>(1) == std::complex<double>(2, 0));
  CHECK_RAISES(IndexError, "index 3 is outside the extent 3", matrix.item(0, 3));
  CHECK_RAISES(IndexError, "index -7 is outside the extent 6", matrix.item(-7));
  CHECK_RAISES(IndexError, "is outside the extent 6", matrix.item(SIZE_MAX));
  CHECK_RAISES(ShapeError, "0 indices for an array of shape (2, 3)", matrix.item());
  CHECK_RAISES(TypeError, "int32, which int16 cannot hold", matrix.item<std::int16_t>(0));
}

TEST_CASE("an array widens unasked") {
  const Array<std::int16_t> narrow{-3, 300};
  const Array<float> wide = narrow;
  CHECK(holds(wide, DType::float32, {-3, 300}));
  CHECK(narrow.to_vector<double>() == std::vector{-3.0, 300.0});
}

TEST_CASE("a range of floats stops before its end") {
  CHECK(arange(0.0F, 1.0F, 0.01F).size() == 100);
  CHECK(arange(0.0F, 0.3F, 0.1F).size() == 3);
  CHECK(arange(0.0F, 7.0F, 0.7F).size() == 10);
  CHECK(arange(0.0F, 7.1F, 0.7F).size() == 11);
}

}  // namespace
}  // namespace onepass::test
