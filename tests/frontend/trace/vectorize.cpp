#include "support/test.hpp"

namespace onepass::test {
namespace {

Vectorized<double(double, double)> weighted_mean() {
  return vectorize<double(double, double)>([](auto a, auto b) { return (3 * a + b) / 4; });
}

TEST_CASE("a vectorized function takes arrays, numbers and the user's memory") {
  const auto mean = weighted_mean();
  const Array<double> a{4, 8};
  const std::vector<float> vector{0, 16};
  CHECK(holds(mean(a, a), DType::float64, {4, 8}));
  CHECK(holds(mean(0, a), {1, 2}));
  CHECK(holds(mean(a, vector), {3, 10}));
  CHECK(holds(mean(std::span(vector), Span(&vector[1], {2}, {-1})), {4, 12}));
  CHECK(holds(mean(Array<std::int8_t>{{4}, {0}}, Array<>(a)), {4, 5, 1, 2}));
  CHECK(mean(4, 8).item() == 5);
}

TEST_CASE("a call on arrays is lazy, and one on the user's memory is done at once") {
  const auto mean = weighted_mean();
  const Work work;
  const Array lazy = mean(Array{4.0}, 0);
  CHECK(work.launches() == 0);

  std::vector<double> mine{4, 8};
  const Array eager = mean(mine, 0);
  mine.assign(2, -1);
  CHECK(holds(eager, {3, 6}));
  CHECK(holds(mean(std::vector{8.0, 4.0}, lazy), {6.75, 3.75}));
}

TEST_CASE("arguments and results convert to the signature's types") {
  const auto halve = vectorize<std::uint8_t(int)>([](auto n) { return n * 0.5; });
  CHECK(holds(halve(Array<std::int16_t>{5, -5, 999}), DType::uint8, {2, 0, 255}));
  CHECK(halve(7.0).item() == 3);
}

TEST_CASE("a result may be a parameter, a constant, or another result") {
  const auto f = vectorize<std::tuple<int, int, int, bool>(int, float)>(
      [](auto n, auto /*unused*/) { return std::tuple{n, n, 7, n > 1}; });
  const auto [first, second, constant, is_large] = f(Array{1, 2}, zeros<float>({2, 1}));
  const Work work;
  eval(first, second, constant, is_large);
  CHECK(work.is_one_launch());
  CHECK(holds(first, {1, 2, 1, 2}));
  CHECK(holds(second, {1, 2, 1, 2}));
  CHECK(holds(constant, {7, 7, 7, 7}));
  CHECK(holds(is_large, DType::bool_, {0, 1, 0, 1}));
}

TEST_CASE("a function is traced once, so its captures are constants") {
  int traces = 0;
  int offset = 10;
  const auto shift = vectorize<int(int)>([&](auto x) {
    ++traces;
    return x + offset;
  });
  offset = 20;
  CHECK(holds(shift(shift(Array{1})), {21}));
  CHECK(traces == 1);
}

TEST_CASE("a pending call outlives its function") {
  const Array result = weighted_mean()(Array{4.0}, 8);
  CHECK(holds(result, {5}));
}

TEST_CASE("functions that differ in one constant are different kernels") {
  for (const double zero : {0.0, -0.0}) {
    const auto divide = vectorize<double(double)>([&](auto x) { return x / zero; });
    CHECK(divide(1).item() == 1 / zero);
  }
}

TEST_CASE("traced functions call each other") {
  const auto sorted = vectorize<std::tuple<double, double>(double, double)>(
      [](auto a, auto b) { return std::tuple{minimum(a, b), maximum(a, b)}; });
  const auto mean = weighted_mean();
  const auto f = vectorize<double(int)>([&](auto n) {
    const auto [low, high] = sorted(n, 8);
    const auto twice = vectorize<double(double)>([](auto x) { return x + x; });
    return twice(mean(low, high));
  });
  CHECK(holds(f(Array{0, 12}), {4, 18}));
}

TEST_CASE("traced values are variables") {
  const auto f = vectorize<std::tuple<int, int, int>(int)>([](auto x) {
    auto a = x;
    auto b = x;
    for (int pass = 0; pass < 3; ++pass) {
      a += 1;
      b *= 2;
    }
    std::swap(a, b);
    std::vector<Expr<int>> values{x, a, b};
    values.erase(values.begin());
    return std::tuple{values[1], values[0], x};
  });
  const auto [a, b, x] = f(full({large_length}, 5));
  CHECK(holds(a, repeated({8}, large_length)));
  CHECK(holds(b, repeated({40}, large_length)));
  CHECK(holds(x, repeated({5}, large_length)));
}

TEST_CASE("a function may have more parameters than a stage has streams") {
  const auto total =
      vectorize<int(int, int, int, int, int, int, int, int, int, int, int, int, int, int)>(
          [](auto... terms) { return (terms + ...); });
  const auto term = [](int n) { return Array{n, -n}; };
  const Work work;
  CHECK(holds(total(term(1), term(2), term(3), term(4), term(5), term(6), term(7), term(8), term(9),
                    term(10), term(11), term(12), term(13), term(14)),
              {105, -105}));
  CHECK(work.launches() == 1);
}

TEST_CASE("source shows the code for any target, and compiles nothing") {
  const auto mean = weighted_mean();
  const Work work;
  CHECK(mean.source(Target::cuda).find("__global__") != std::string::npos);
  CHECK(mean.source(Target::interpreter).find("float64 = divide") != std::string::npos);
  if (available(Target::cpu)) {
    CHECK(mean.source(Target::cpu).find("x double>") != std::string::npos);
  }
  CHECK(work.compilations() == 0);
}

TEST_CASE("fast_math may fuse a product and a sum, and leaves strict code alone" *
          doctest::skip(!fuses())) {
  const auto formula = [](const auto& x) { return x * x - 1; };
  const Array x(std::vector(67, 1 + 0x1p-12F));
  const char* level = std::getenv("ONEPASS_CPU");
  const bool lacks_fma = default_target() == Target::cpu && level != nullptr &&
                         std::string_view(level).find("sse2") != std::string_view::npos;
  const Values fused = repeated({lacks_fma ? 0x1p-11 : 0x1p-11 + 0x1p-24}, 67);
  CHECK(holds(vectorize<float(float)>(formula, {.fast_math = true})(x), fused));
  const Array fast = formula(x);
  eval(Options{.fast_math = true}, fast);
  CHECK(holds(fast, fused));
  CHECK(holds(formula(x), repeated({0x1p-11}, 67)));
}

TEST_CASE("a call is checked where it is written") {
  const auto add = vectorize<float(float, float)>(std::plus{}, {.name = "add"});
  const Array<float> a{1, 2, 3};
  CHECK_RAISES(ShapeError, "add: the shapes (3) and (2)", add(a, std::vector<float>(2)));
  CHECK_RAISES(TypeError, "add: argument 2 is int32, which its parameter of float32 cannot hold",
               add(a, Array<>(Array{1})));
  CHECK(holds(add(a, a), {2, 4, 6}));
}

TEST_CASE("a traced value cannot leave its function") {
  std::optional<Expr<int>> leaked;
  const auto leak = vectorize<int(int)>([&](auto x) { return leaked.emplace(x); });
  // NOLINTBEGIN(bugprone-unchecked-optional-access)
  CHECK_RAISES(TraceError, "only while vectorize or jit traces", *leaked + 1);
  CHECK_RAISES(TraceError, "outside the function that it belongs to",
               vectorize<int(int)>([&](auto x) { return x + *leaked; }));
  // NOLINTEND(bugprone-unchecked-optional-access)
  CHECK_RAISES(TraceError, "only while vectorize or jit traces", Expr<int>(1));
  CHECK(leak(4).item() == 4);
}

}  // namespace
}  // namespace onepass::test
