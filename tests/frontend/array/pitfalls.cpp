// Inputs that tempt a compiler into a wrong answer.
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Small inputs miss the vector and threaded paths, so each also runs at a large length.
struct AtBothLengths {
  AtBothLengths() {
    SUBCASE("short") {}
    SUBCASE("long") { is_long = true; }
  }

  [[nodiscard]] Values sized(const Values& values) const {
    return is_long ? repeated(values, large_length) : values;
  }
  template <class T>
  [[nodiscard]] Array<T> input(const Values& values) const {
    return array_of(detail::dtype_of<T>, sized(values)).template as<T>();
  }

  bool is_long = false;
};

TEST_CASE_FIXTURE(AtBothLengths, "algebra that floating point does not obey is not used") {
  const Array x = input<double>({HUGE_VALL, not_a_number, -3, 2, -0.0});
  const Values times_zero = sized({not_a_number, not_a_number, -0.0, 0, -0.0});
  const Values minus_itself = sized({not_a_number, not_a_number, 0, 0, 0});
  CHECK(holds(x * 0, times_zero));
  CHECK(holds(x - x, minus_itself));  // NOLINT(misc-redundant-expression)

  const auto traced = vectorize<std::tuple<double, double, double, bool>(double)>([](auto v) {
    return std::tuple{v * 0, v - v, v + 0, v == v};  // NOLINT(misc-redundant-expression)
  });
  const auto [product, difference, sum, is_equal] = traced(x);
  eval(product, difference, sum, is_equal);
  CHECK(holds(product, times_zero));
  CHECK(holds(difference, minus_itself));
  CHECK(holds(sum, sized({inf, not_a_number, -3, 2, 0})));
  CHECK(holds(is_equal, sized({1, 0, 1, 1, 1})));
}

TEST_CASE_FIXTURE(AtBothLengths, "each step rounds: nothing is distributed, fused or flushed") {
  CHECK(holds((input<float>({16777216}) + 1) * 3, sized({50331648})));
  const Array near_one = input<float>({1 + 0x1p-12});
  CHECK(holds(near_one * near_one - 1, sized({0x1p-11})));
  CHECK(holds(input<float>({0x1p-126}) * 0.25F, sized({0x1p-128})));
  const auto tenth = vectorize<float(float)>([](auto x) { return x / 10; });
  CHECK(holds(tenth(input<float>({9})), sized({9.0F / 10})));
}

TEST_CASE_FIXTURE(AtBothLengths, "literals keep all their bits") {
  const auto f =
      vectorize<std::tuple<float, float, double, float, double, std::int64_t>(float)>([](auto x) {
        return std::tuple{x * (1 + 0x1p-23F), inf, -inf, not_a_number, -0.0, INT64_MIN};
      });
  const auto results = f(input<float>({0x1p23}));
  eval(results);
  CHECK(holds(std::get<0>(results), sized({8388609})));
  CHECK(holds(std::get<1>(results), sized({inf})));
  CHECK(holds(std::get<2>(results), sized({-inf})));
  CHECK(holds(std::get<3>(results), sized({not_a_number})));
  CHECK(holds(std::get<4>(results), sized({-0.0})));
  CHECK(holds(std::get<5>(results), sized({INT64_MIN})));
}

TEST_CASE_FIXTURE(AtBothLengths, "mixed types lose no digits on the way") {
  const Array<> powers = pow(input<int>({4, 5}), -1.0);
  CHECK(powers.dtype() == DType::float64);
  // CUDA's pow gives the neighbour below 0.2.
  CHECK(
      within_ulps(powers, sized({0.25, 0.2}), default_target().device(0) == Target::cuda ? 1 : 0));
  CHECK(holds(input<std::uint8_t>({200}) + input<std::uint8_t>({100}), DType::int32, sized({300})));
  CHECK(holds(input<std::uint64_t>({0x1p60L + 1}) + input<std::int64_t>({2}), DType::uint64,
              sized({1152921504606846979})));
}

TEST_CASE_FIXTURE(AtBothLengths, "integer division is defined everywhere, and rounds two ways") {
  const Array a = input<int>({7, -7, INT32_MIN, -9, 9});
  const Array b = input<int>({0, 0, -1, 4, -4});
  CHECK(holds(a / b, sized({0, 0, INT32_MIN, -2, -2})));
  CHECK(holds(a % b, sized({0, 0, 0, -1, 1})));
  CHECK(holds(floor_divide(a, b), sized({0, 0, INT32_MIN, -3, -3})));
  CHECK(holds(mod(a, b), sized({0, 0, 0, 3, -3})));
}

TEST_CASE_FIXTURE(AtBothLengths, "a cast to an integer saturates") {
  const Array x = input<float>({not_a_number, HUGE_VALL, -HUGE_VALL, 3e9, -2.9});
  const Values expected = sized({0, INT32_MAX, INT32_MIN, INT32_MAX, -2});
  CHECK(holds(x.astype<int>(), expected));
  CHECK(holds(vectorize<int(float)>([](auto v) { return cast<int>(v); })(x), expected));
  CHECK(cast<int>(3e9F) == INT32_MAX);
}

TEST_CASE("scalars that happen to be equal stay apart") {
  const Array<int> x{1, 2};
  const auto formula = [&](int a, int b) { return x * a + x * b; };
  CHECK(holds(formula(3, 3), {6, 12}));
  CHECK(holds(formula(3, 4), {7, 14}));
}

TEST_CASE("a kernel for one array used twice does not serve two arrays") {
  const Array<int> x{1, 2};
  CHECK(holds(x * x, {1, 4}));
  CHECK(holds(x * Array{5, 6}, {5, 12}));
}

}  // namespace
}  // namespace onepass::test
