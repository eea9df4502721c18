// The C++ side of NumPy's functions: their overloads, options and types.
#include "support/test.hpp"

namespace onepass::test {
namespace {

template <class T, class X>
constexpr bool is_array_of(const X& /*result*/) {
  return std::is_same_v<X, Array<T>>;
}

// This comes first, since g++ 12 can fail on a default argument only where it is first used.
TEST_CASE("a reduction without options takes an axis") {
  CHECK(holds(median(Array<int>{{1, 2}, {3, 5}}, 1), {1.5, 4}));
}

TEST_CASE("typed arrays give typed results") {
  const Array<std::uint8_t> bytes{1, 2, 3};
  const Array<float> floats{1, 2, 3};
  const Array<std::complex<float>> waves = floats;
  CHECK(is_array_of<std::uint8_t>(diff(bytes)));
  CHECK(is_array_of<std::uint64_t>(trace(diag(bytes))));
  CHECK(is_array_of<double>(median(bytes)));
  CHECK(is_array_of<float>(quantile(floats, 0.5)));
  CHECK(is_array_of<float>(convolve(bytes, floats)));
  CHECK(is_array_of<float>(nanstd(waves)));
  CHECK(is_array_of<std::complex<double>>(interp(floats, floats, waves)));
  CHECK(is_array_of<void>(cross(bytes, Array<>(floats))));
  CHECK(is_array_of<std::int64_t>(searchsorted(Array<>(floats), 2)));
  CHECK(is_array_of<std::int64_t>(histogram(floats, 2, {.range = {0, 4}}).first));
  CHECK(is_array_of<double>(histogram(floats, 2, {.density = true}).first));
  CHECK(is_array_of<double>(histogram(floats, 2, {.range = {0, 4}, .weights = bytes}).first));
  CHECK(is_array_of<double>(histogram(floats, 2, {.weights = bytes, .density = true}).first));
}

TEST_CASE("axes, keepdims and options may each be left out") {
  const Array<double> m{{1, 2, 6}, {3, 8, 4}};
  CHECK(holds(nanvar(m, {0, 1}) * 36, {204}));
  CHECK(holds(nanvar(m, {.ddof = 2}), {8.5}));
  CHECK(holds(nanvar(m, 0, {.ddof = 1}), {2, 18, 2}));
  CHECK(nanvar(m, {0}).shape() == Shape{3});
  CHECK(nanvar(m, keepdims, {.ddof = 1}).shape() == Shape{1, 1});
  CHECK(quantile(m, {0.5, 1}, 1, keepdims, {.method = "lower"}).shape() == Shape{2, 2, 1});
  CHECK(holds(percentile(m, {0, 100}), {1, 8}));
  CHECK(holds(sort(m, std::nullopt), {1, 2, 3, 4, 6, 8}));
  CHECK(holds(diff(m, {.prepend = 0}), {1, 1, 4, 3, 5, -4}));
  CHECK(holds(gradient(m, 0.5, {.axis = 0}), {4, 12, -4, 4, 12, -4}));
  CHECK(holds(trapezoid(m, {.dx = 2}), {11, 23}));
  CHECK(holds(linspace(0, 1, 4, {.endpoint = false}), {0, 0.25, 0.5, 0.75}));
}

TEST_CASE("braces hold positions, counts and edges") {
  const Array<int> x{1, 2, 3, 4};
  CHECK(split(x, 2).size() == 2);
  CHECK(holds(split(x, {3})[1], {4}));
  CHECK(holds(repeat(x, {0, 2, 0, 1}), {2, 2, 4}));
  CHECK(holds(histogram(x, {0, 2, 9}).first, {1, 3}));
  CHECK(holds(histogram(x, {0, 2.5, 9}).first, {2, 2}));
  CHECK(std::get<0>(histogram2d(x, x, {2, 3})).shape() == Shape{2, 3});
  CHECK(std::get<0>(histogram2d(x, x, 2, 3)).shape() == Shape{2, 3});
  CHECK(holds(std::get<0>(histogram2d(x, x, 2, {.range = {{0, 8}, {0, 4}}})), {1, 2, 0, 1}));
  CHECK(holds(select({x > 3, x > 1}, {x, -x}, 7), {7, -2, -3, 4}));
  CHECK(holds(select({x > 3, x > 1}, {0.5, 1.5}), {0, 1.5, 1.5, 0.5}));
  CHECK(broadcast_shapes({2, 1}, {3}) == Shape{2, 3});
  const auto [ints, reals] = broadcast_arrays(x, Array<float>{{1}, {2}});
  CHECK(holds(ints * reals, DType::float32, {1, 2, 3, 4, 2, 4, 6, 8}));
}

TEST_CASE("braces stand for an array beside another") {
  const Array<int> x{1, 2, 4};
  CHECK(holds(isin(x, {1, 4}), {1, 0, 1}));
  CHECK(holds(interp(x, {0, 2.5}, {0, 10}), {4, 8, 10}));
  CHECK(holds(polyval({1, 0, 2}, x), DType::float64, {3, 6, 18}));
  CHECK(holds(take_along_axis(x, {2, 0}), DType::int32, {4, 1}));
}

TEST_CASE("options are never taken for an array or a list") {
  const Array<double> x{1, 2, 4};
  CHECK(histogram(x, {.range = {0, 5}}).first.size() == 10);
  CHECK(histogram(x, {.density = true}).first.size() == 10);
  CHECK(holds(sum(histogram(x, {.weights = x}).first), {7}));
  CHECK(std::get<0>(histogram2d(x, x, {.density = true})).size() == 100);
  CHECK(holds(sum(std::get<0>(histogram2d(x, x, 4, {.weights = x}))), {7}));
  CHECK(cov(x, {.aweights = x}).size() == 1);
  CHECK(holds(diff(x, {.append = x}), {1, 2, -3, 1, 2}));
}

TEST_CASE("what is added to an array must fit its type") {
  const Array<std::uint8_t> bytes{1, 2};
  CHECK_RAISES(TypeError, "diff", diff(bytes, {.prepend = 0.5}));
  CHECK_RAISES(ValueError, "full_like", full_like(bytes, 256));
  CHECK_RAISES(TypeError, "select", select({bytes > 1}, {bytes}, 0.5));
  CHECK_RAISES(TypeError, "weights", average(bytes, {.weights = ones<std::complex<float>>({2})}));
}

TEST_CASE("element types answer questions") {
  CHECK(result_type(DType::uint8, Array<std::int8_t>{1}) == DType::int16);
  CHECK(can_cast(DType::int16, DType::float32));
  CHECK_FALSE(can_cast(DType::int32, DType::float32));
  CHECK(isdtype(DType::uint8, "integral"));
  CHECK_FALSE(isdtype(DType::bool_, "numeric"));
  CHECK_RAISES(ValueError, "kind", isdtype(DType::bool_, "float"));
  CHECK(finfo(DType::complex64).eps == 0x1p-23);
  CHECK(iinfo(DType::int8).min == -128);
  CHECK(iinfo(DType::uint64).max == UINT64_MAX);
  CHECK_RAISES(TypeError, "int8", finfo(DType::int8));
  CHECK_RAISES(TypeError, "bool", iinfo(DType::bool_));
}

TEST_CASE("accumulate goes from left to right, along any axis") {
  const auto digits =
      vectorize<int(int, int)>([](auto a, auto b) { return (a * 10 + b) % 10'007; });
  for (const Shape& shape : {Shape{2, 3}, Shape{1, 5000}, Shape{70, 600}, Shape{600, 1}}) {
    const Array<int> rows = integers<int>(0, 10, shape, 1);
    Values expected = values_of(rows);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (i % shape[1] > 0)
        expected[i] = static_cast<int>(expected[i - 1] * 10 + expected[i]) % 10'007;
    }
    CHECK(holds(digits.accumulate(rows, -1), expected));
    CHECK(holds(digits.accumulate(rows.transpose().copy()).transpose(), expected));
  }
  CHECK(digits.accumulate(zeros<int>({0, 2})).shape() == Shape{0, 2});
  CHECK_RAISES(ShapeError, "accumulate", digits.accumulate(zeros<int>({2}), 1));
  CHECK(holds(digits.outer(Array<int>{1, 2}, Array<int>{3, 4, 5}), {13, 14, 15, 23, 24, 25}));
}

TEST_CASE("a scan in any order is shared out, and gives the same") {
  const auto larger = vectorize<int(int, int)>([](auto a, auto b) { return where(a > b, a, b); },
                                               {.reorderable = true});
  const Array<int> x =
      (integers<int>(0, 500, {large_length}, 1) + arange<int>(large_length)).copy();
  Values expected = values_of(x);
  for (std::size_t i = 1; i < expected.size(); ++i)
    expected[i] = std::max(expected[i - 1], expected[i]);
  CHECK(holds(larger.accumulate(x), expected));
  CHECK(holds(cummax(x), expected));
  CHECK(holds(-cummin(-x), expected));
}

TEST_CASE("the new elementwise functions are traced too") {
  const auto f = vectorize<double(double, double)>([](auto x, auto y) {
    return sign(x) * square(y) + reciprocal(y) + logical_xor(x > 0, y > 0) + logaddexp(x, -inf);
  });
  CHECK(holds(f(Array<double>{-3, 5}, 2), {-5.5, 9.5}));
}

TEST_CASE("bincount adds integer weights exactly, and rounds once") {
  const Array<int> bins{0, 0, 0, 1, 1, 1, 2, 2};
  constexpr std::int64_t large = std::int64_t{1} << 53;
  CHECK(holds(bincount(bins, Array<std::int64_t>{large, 1, 1, INT64_MAX, 1, -INT64_MAX, INT64_MIN,
                                                 INT64_MIN}),
              {large + 2, 1, -0x1p64}));
  // Just over halfway between two doubles.
  CHECK(holds(bincount(bins(slice(0, 3)), Array<std::uint64_t>{UINT64_MAX, 2049, 1}),
              {0x1p64 + 4096}));
}

}  // namespace
}  // namespace onepass::test
