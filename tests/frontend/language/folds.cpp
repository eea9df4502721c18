// `reduce` of a vectorized function.
#include "frontend/language/twin.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Neither associative nor commutative, and without an identity.
constexpr auto mix = [](auto hash, auto x) { return hash * 31U + (x ^ 5U); };

/// The left fold of each run of this many values.
Values folded(const Values& values, std::size_t length) {
  Values results;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto x = static_cast<unsigned>(values[i]);
    if (i % length == 0) {
      results.push_back(x);
    } else {
      results.back() = mix(static_cast<unsigned>(results.back()), x);
    }
  }
  return results;
}

TEST_CASE("reduce folds from left to right, starting with the first element") {
  const auto f = vectorize<unsigned(unsigned, unsigned)>(mix);
  for (const Shape& shape : {Shape{1, 5}, {37, 3}, {67, 41}, {2, scaled(large_length, 9001)}}) {
    CAPTURE(shape);
    const Twin a = sample(DType::uint8, shape);
    const Twin turned = a.transpose();
    CHECK(holds(f.reduce(a.array, 1), DType::uint32, folded(a.values, shape[1])));
    CHECK(holds(f.reduce(a.array), folded(turned.values, shape[0])));
    CHECK(holds(f.reduce(turned.array, {0, 1}), folded(turned.values, a.values.size())));
    const Twin reversed = a[{slice(), slice({}, {}, -1)}];
    CHECK(holds(f.reduce(reversed.array, -1), folded(reversed.values, shape[1])));
    CHECK(f.reduce(a.array, 1, keepdims).shape() == Shape{shape[0], 1});
  }
}

TEST_CASE("floats round as in the plain loop, except that mere addition is as accurate as sum") {
  const std::vector tenths(9001, 0.1F);
  const auto subtract = vectorize<float(float, float)>([](auto a, auto b) { return a - b; });
  CHECK(subtract.reduce(Array(tenths)).item() ==
        std::accumulate(tenths.begin() + 1, tenths.end(), tenths[0], std::minus{}));
  const auto add = vectorize<float(float, float)>([](auto a, auto b) { return a + b; });
  CHECK(add.reduce(Array(tenths)).item() == sum(Array(tenths)).item());
}

TEST_CASE("functions of one operation fold with that operation's own rules") {
  const auto check = [](const Twin& a, Op op, const auto& f) {
    Exact expected = a.values[0];
    for (const Exact x : std::span(a.values).subspan(1)) {
      expected =
          oracle_cast(oracle_value(op, {a.type, expected}, {a.type, x}), DType::int32, a.type);
    }
    CHECK(holds(f.reduce(a.array), a.type, {expected}));
  };
  const Twin a = factors(DType::int8, {1003});
  using Signature = std::int8_t(std::int8_t, std::int8_t);
  check(a, Op::add, vectorize<Signature>(std::plus{}));
  check(a, Op::subtract, vectorize<Signature>(std::minus{}));
  check(a, Op::multiply, vectorize<Signature>(std::multiplies{}));
  check(a, Op::bit_xor, vectorize<Signature>(std::bit_xor{}));

  const Array holed = where(arange(1003) % 7 == 0, not_a_number, arange(1003.0));
  const auto skipping =
      vectorize<double(double, double)>([](auto x, auto y) { return fmin(x, y); });
  const auto heeding =
      vectorize<double(double, double)>([](auto x, auto y) { return minimum(x, y); });
  CHECK(holds(skipping.reduce(holed), {1}));
  CHECK(holds(heeding.reduce(holed(slice(1, {}))), {not_a_number}));
}

TEST_CASE("a reorderable function sees each element once, and no made-up identity") {
  // Associative and commutative, with -7 for an identity.
  const auto f = vectorize<std::int64_t(std::int64_t, std::int64_t)>(
      [](auto a, auto b) { return a + b + 7; }, {.reorderable = true});
  for (const Shape& shape : {Shape{1, 5}, {37, 3}, {67, 41}, {2, scaled(large_length, 20'011)}}) {
    const Twin a = sample(DType::int32, shape);
    for (const AxisList& axes : {AxisList{0}, {1}, {0, 1}}) {
      Twin expected = a.reduce("sum", axes);
      const std::size_t length = a.values.size() / expected.values.size();
      for (Exact& value : expected.values) value += 7 * (length - 1);
      expected.array = f.reduce(a.array, axes);
      CHECK(agrees(expected));
    }
  }
}

TEST_CASE("the function may branch and loop") {
  const auto gcd = [](auto a, auto b) {
    while_([&] { return b != 0; },
           [&] {
             a %= b;
             std::swap(a, b);
           });
    return a;
  };
  const Array multiples = (arange<int>(1003) + 2) * Array<int>{{6}, {35}};
  for (const bool reorderable : {false, true}) {
    const auto f = vectorize<int(int, int)>(gcd, {.reorderable = reorderable});
    CHECK(holds(f.reduce(multiples, 1), {6, 35}));
    CHECK(holds(f.reduce(multiples)(slice(-2, {})), {1003, 1004}));
  }
}

TEST_CASE("reduce takes complex numbers, and runs on its function's target") {
  using Complex = std::complex<double>;
  const auto f = vectorize<Complex(Complex, Complex)>([](auto a, auto b) { return a * b - 1; });
  CHECK(holds(f.reduce(Array<Complex>{{0, 1}, {0, 1}, {1, 2}}), {-3, -4}));

  const auto pinned = vectorize<unsigned(unsigned, unsigned)>(mix, Target::interpreter);
  const Array result = pinned.reduce(Array{1U, 2U});
  CHECK(result.target() == Target::interpreter);
  CHECK(result.item() == mix(1U, 2U));
}

TEST_CASE("a function of a constant array can be reduced") {
  const auto twice = vectorize<int(int)>([](auto x) { return 2 * x; });
  CHECK(sum(twice(full({9}, 3))).item() == 54);
  const auto minus = vectorize<int(int, int)>([](auto a, auto b) { return a - 2 * b; });
  const Array threes = full({3, 3}, 3);
  CHECK(nanmean(minus(threes, threes(slice({}, {}, -1))).flatten()).item() == -3);
}

TEST_CASE("reduce refuses empty axes, missing ones and narrowing") {
  const auto f = vectorize<unsigned(unsigned, unsigned)>(mix);
  CHECK_RAISES(ShapeError, "(0, 3)", f.reduce(zeros<unsigned>({0, 3})));
  CHECK(f.reduce(zeros<unsigned>({0, 3}), 1).to_vector().empty());
  CHECK_RAISES(ShapeError, "(2, 3)", f.reduce(zeros<unsigned>({2, 3}), 2));
  CHECK_RAISES(TypeError, "float64", f.reduce(Array<>(zeros(3))));
}

}  // namespace
}  // namespace onepass::test
