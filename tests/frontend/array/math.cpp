// The functions of <cmath>, and NumPy's elementwise ones.
#include "frontend/array/untyped.hpp"
#include "support/batch.hpp"

namespace onepass::test {
namespace {

constexpr std::array float_types{DType::float32, DType::float64};
constexpr double allowed_ulps = 4;

/// Three columns. Edge values meet each other first; the rest spread over the ranges in which the
/// functions change their method, overflow or lose digits.
struct Samples {
  explicit Samples(DType type) {
    const EdgePairs pairs(type, type);
    columns = {pairs.left, pairs.right, repeated(random_values(type, 7, 0), EdgePairs::length)};
    const bool is_float = type == DType::float32;
    unsigned seed = 0;
    for (Values& column : columns) {
      for (const Exact range : Values{1e-6, 1, 3, 10, 30, is_float ? 105.0 : 750.0, 1e5, 1e22}) {
        for (const Exact whole : random_values(DType::int64, 200, ++seed)) {
          column.push_back(oracle_cast(whole * 0x1p-63 * range, DType::float64, type));
        }
      }
      arrays.push_back(array_of(type, column));
    }
  }

  std::array<Values, 3> columns;
  std::vector<Array<>> arrays;
};

// A row gives an expression in a, b and c, which is compiled for arrays and for numbers.
#define FORM(Result, Operand, expression)                                  \
  []([[maybe_unused]] const Operand& a, [[maybe_unused]] const Operand& b, \
     [[maybe_unused]] const Operand& c) -> Result { return expression; }

using OnArrays = Array<> (*)(const Array<>&, const Array<>&, const Array<>&);

struct Approximate {
  const char* name;
  OnArrays on_arrays;
  Exact (*truth)(const Exact&, const Exact&, const Exact&);
};

/// glibc's powl takes -2^63 for an odd number.
Exact true_power(Exact base, Exact exponent) {
  return std::pow(exponent == -0x1p63 ? std::abs(base) : base, exponent);
}

#define ROW_AS(expression, truth) \
  Approximate { #expression, FORM(Array<>, Array<>, expression), FORM(Exact, Exact, truth) }
#define ROW(expression) ROW_AS(expression, expression)
const std::array approximate_functions{
    ROW(exp(a)),      ROW(exp2(a)),   ROW(expm1(a)),
    ROW(log(a)),      ROW(log2(a)),   ROW(log10(a)),
    ROW(log1p(a)),    ROW(cbrt(a)),   ROW(hypot(a, b)),
    ROW(sin(a)),      ROW(cos(a)),    ROW(tan(a)),
    ROW(asin(a)),     ROW(acos(a)),   ROW(atan(a)),
    ROW(atan2(a, b)), ROW(sinh(a)),   ROW(cosh(a)),
    ROW(tanh(a)),     ROW(asinh(a)),  ROW(acosh(a)),
    ROW(atanh(a)),    ROW(erf(a)),    ROW(erfc(a)),
    ROW(tgamma(a)),   ROW(lgamma(a)), ROW_AS(pow(a, b), true_power(a, b))};
#undef ROW
#undef ROW_AS

std::vector<Array<>> approximate_results(const Array<>& a, const Array<>& b) {
  std::vector<Array<>> results;
  results.reserve(approximate_functions.size());
  for (const Approximate& f : approximate_functions) results.push_back(f.on_arrays(a, b, b));
  eval(results);
  return results;
}

TEST_CASE("approximate functions are within 4 ulp, and right at special values") {
  for (const DType type : float_types) {
    const Samples samples(type);
    const auto& [a, b, c] = samples.columns;
    const std::vector<Array<>> results = approximate_results(samples.arrays[0], samples.arrays[1]);
    for (std::size_t f = 0; f < results.size(); ++f) {
      const Values actual = values_of(results[f]);
      std::vector<double> errors;
      for (std::size_t i = 0; i < actual.size(); ++i) {
        const Exact truth = approximate_functions[f].truth(a[i], b[i], c[i]);
        errors.push_back(ulp_error(type, actual[i], truth));
      }
      const auto worst = std::ranges::max_element(errors) - errors.begin();
      INFO(fmt::format("{} in {} gives {} for a = {}, b = {}", approximate_functions[f].name, type,
                       actual[worst], a[worst], b[worst]));
      CHECK(results[f].dtype() == type);
      // This is the one bound in NVIDIA's table that is above ours.
      const bool is_looser = kind_of(default_target()) == kind_of(Target::cuda) &&
                             type == DType::float64 &&
                             std::string_view(approximate_functions[f].name) == "erfc(a)";
      CHECK(errors[worst] <= (is_looser ? 5.5 : allowed_ulps));
    }
  }
}

TEST_CASE("lgamma keeps its digits next to its zeros") {
  Values x;
  for (const double zero : {1.0, 2.0, -2.4570247382208006, -2.7476826467274127, -3.14358088834998,
                            -3.955294284858598, -6.001385294453155}) {
    for (const double distance : {1e-3, -1e-7, 1e-11, -1e-14}) x.push_back(zero + distance);
  }
  Values truth;
  for (const Exact value : x) truth.push_back(std::lgamma(value));
  CHECK(within_ulps(lgamma(array_of(DType::float64, x)), truth, allowed_ulps));
}

TEST_CASE("tgamma gathers no errors from its recurrence") {
  const Values x{-6.8302000736650443, -23.505465991950285, -0.5, 0.5, 1.5, 5, 19.25};
  Values truth;
  for (const Exact value : x) truth.push_back(std::tgamma(value));
  CHECK(within_ulps(tgamma(array_of(DType::float64, x)), truth, allowed_ulps));
}

TEST_CASE("an element's bits do not depend on whether it falls in the body or the tail" * sweep) {
  constexpr std::int64_t body = 192;
  constexpr std::int64_t tail = 3;
  for (const DType type : float_types) {
    const Values a = random_values(type, body, 1);
    const Values b = random_values(type, body, 2);
    const auto results_for = [&](std::int64_t first, std::int64_t count) {
      return approximate_results(array_of(type, {a.begin() + first, a.begin() + first + count}),
                                 array_of(type, {b.begin() + first, b.begin() + first + count}));
    };
    std::vector<Values> from_tails(approximate_functions.size());
    for (std::int64_t first = 0; first < body; first += tail) {
      auto collected = from_tails.begin();
      for (const Array<>& result : results_for(first, tail)) {
        std::ranges::copy(values_of(result), std::back_inserter(*collected++));
      }
    }
    const std::vector<Array<>> from_body = results_for(0, body);
    for (std::size_t f = 0; f < from_body.size(); ++f) {
      INFO(fmt::format("{} in {}", approximate_functions[f].name, type));
      CHECK(holds(from_body[f], from_tails[f]));
    }
  }
}

TEST_CASE("a broadcast number and a literal give the bits that an element gives") {
  const Array stored(std::vector(67, 0.7F));
  const auto with_literal = vectorize<float(float)>([](auto x) { return x * exp(Expr(0.7F)); });
  const Values expected = values_of(exp(stored));
  CHECK(holds(ones<float>(67) * exp(full({}, 0.7F)), expected));
  CHECK(holds(with_literal(ones<float>(67)), expected));
}

template <class T>
Typed typed(T value) {
  return {detail::dtype_of<T>, static_cast<Exact>(value)};
}

struct Exactly {
  const char* name;
  OnArrays on_arrays;
  Typed (*on_floats)(const float&, const float&, const float&);
  Typed (*on_doubles)(const double&, const double&, const double&);
};

#define ROW_AS(expression, plain)                                                      \
  Exactly {                                                                            \
    #expression, FORM(Array<>, Array<>, expression), FORM(Typed, float, typed(plain)), \
        FORM(Typed, double, typed(plain))                                              \
  }
#define ROW(expression) ROW_AS(expression, expression)
const std::array exact_functions{
    ROW(sqrt(a)), ROW(abs(a)), ROW(fabs(a)), ROW(floor(a)), ROW(ceil(a)), ROW(trunc(a)),
    ROW(round(a)), ROW(rint(a)), ROW(nearbyint(a)), ROW(copysign(a, b)), ROW(fma(a, b, c)),
    ROW(fmod(a, b)), ROW(remainder(a, b)), ROW(nextafter(a, b)), ROW(logb(a)), ROW(ilogb(a)),
    ROW(fdim(a, b)), ROW(lerp(c, a, b)), ROW(fpclassify(a)), ROW(isnan(a)), ROW(isinf(a)),
    ROW(isfinite(a)), ROW(isnormal(a)), ROW(signbit(a)), ROW(isgreater(a, b)),
    ROW(isgreaterequal(a, b)), ROW(isless(a, b)), ROW(islessequal(a, b)), ROW(islessgreater(a, b)),
    ROW(isunordered(a, b)), ROW(ldexp(a, cast<int>(b))), ROW(scalbn(a, cast<std::int8_t>(b))),
    ROW(scalbln(a, cast<std::int64_t>(b))),
    // C leaves the choice between 0 and -0 open, and adding 0 hides it.
    ROW(fmin(a, b) + 0.0F), ROW(fmax(a, b) + 0.0F),
    // C leaves results beyond the integer's range open. Here they saturate, like casts.
    ROW_AS(lround(a), cast<std::int64_t>(round(a))),
    ROW_AS(llround(a), cast<std::int64_t>(round(a))), ROW_AS(lrint(a), cast<std::int64_t>(rint(a))),
    ROW_AS(llrint(a), cast<std::int64_t>(rint(a)))};
#undef ROW
#undef ROW_AS
#undef FORM

TEST_CASE("exact functions have the type and the bits of <cmath>") {
  for (const DType type : float_types) {
    const Samples samples(type);
    const auto& [a, b, c] = samples.columns;
    Batch batch;
    for (const Exactly& f : exact_functions) {
      Typed result{};
      Values expected;
      for (std::size_t i = 0; i < a.size(); ++i) {
        result = type == DType::float32 ? f.on_floats(float(a[i]), float(b[i]), float(c[i]))
                                        : f.on_doubles(double(a[i]), double(b[i]), double(c[i]));
        expected.push_back(result.value);
      }
      batch.expect(fmt::format("{} in {}", f.name, type),
                   f.on_arrays(samples.arrays[0], samples.arrays[1], samples.arrays[2]),
                   result.type, expected);
    }
    batch.check();
  }
}

TEST_CASE("frexp and modf give two results") {
  const Values values = edge_values(DType::float64);
  std::array<Values, 4> expected;
  for (const Exact value : values) {
    int exponent = 0;
    double whole = 0;
    expected[0].push_back(std::frexp(static_cast<double>(value), &exponent));
    expected[1].push_back(exponent);
    expected[2].push_back(std::modf(static_cast<double>(value), &whole));
    expected[3].push_back(whole);
  }
  const Array x = array_of(DType::float64, values).as<double>();
  Array<int> exponent;
  Array<double> whole;
  CHECK(holds(frexp(x, &exponent), expected[0]));
  CHECK(holds(exponent, expected[1]));
  CHECK(holds(modf(x, &whole), expected[2]));
  CHECK(holds(whole, expected[3]));
}

TEST_CASE_TEMPLATE("small powers are as accurate as the others", T, float, double) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> bases{0, Limits::denorm_min(), 1, Limits::infinity(), Limits::quiet_NaN()};
  for (T base = Limits::min(); std::isfinite(base); base *= T{4.37}) bases.push_back(base);
  for (const T base : std::vector(bases)) bases.push_back(-base);
  const Array<T> x(bases);
  for (int quarters = -12; quarters <= 20; ++quarters) {
    const long double n = quarters / 4.0L;
    CAPTURE(n);
    const auto exponent = static_cast<T>(n);
    const auto traced = vectorize<T(T)>([&](auto base) { return pow(base, exponent); });
    std::vector<long double> expected;
    expected.reserve(bases.size());
    for (const long double base : bases) expected.push_back(std::pow(base, n));
    CHECK(within_ulps(pow(x, exponent), expected, allowed_ulps));
    CHECK(within_ulps(traced(x), expected, allowed_ulps));
  }
}

TEST_CASE("a square by pow is a product") {
  const Array<double> x{-0.0, 3};
  const auto square = vectorize<double(double)>([](auto base) { return pow(base, 2); });
  const bool is_optimised = default_target() != Target::interpreter;
  for (const Array<double>& power : {pow(x, 2), square(x)}) {
    CHECK((explain(power).kernels()[0].ir().find("pow") == std::string::npos) == is_optimised);
    CHECK(holds(power, {0.0, 9.0}));
  }
  CHECK(holds(pow(Array<int>{50'000, -3}, 2), DType::float64, {25e8, 9}));
}

TEST_CASE("a root by pow is a square root, but takes -0 and -infinity as positive") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Array<double> x{-0.0, -infinity, 16};
  const bool is_optimised = default_target() != Target::interpreter;
  for (const auto& [exponent, of_16] :
       {std::pair{0.25, 2.0}, {0.5, 4.0}, {1.25, 32.0}, {1.5, 64.0}, {2.5, 1024.0}}) {
    CAPTURE(exponent);
    CHECK((explain(pow(x, exponent)).kernels()[0].ir().find("pow") == std::string::npos) ==
          is_optimised);
    CHECK(holds(pow(x, exponent), {0.0, infinity, of_16}));
  }
  for (const auto& [exponent, of_16] : {std::pair{-0.25, 0.5}, {-0.5, 0.25}, {-1.5, 1.0 / 64}})
    CHECK(holds(pow(x, exponent), {infinity, 0.0, of_16}));
}

TEST_CASE("functions promote as <cmath> does") {
  const Array<int> n{4, 5};
  const Array<float> x{3, 3};
  CHECK(holds(sqrt(n), DType::float64, {2, std::sqrt(5.0)}));
  CHECK(holds(floor(n), DType::float64, {4, 5}));
  CHECK(within_ulps(pow(n, -1.0), {0.25, 0.2L}, allowed_ulps));
  CHECK(pow(x, 2).dtype() == DType::float64);
  CHECK(pow(x, 2.0F).dtype() == DType::float32);
  CHECK(within_ulps(hypot(x, 4.0F, 12.0F), {13, 13}, allowed_ulps));
  CHECK(hypot(x, x, n).dtype() == DType::float64);
  CHECK(holds(abs(Array<std::int8_t>{-128, 3}), DType::int32, {128, 3}));
  CHECK(holds(abs(Array<int>{INT32_MIN, -3}), {INT32_MIN, 3}));
  CHECK(holds(abs(Array{UINT64_MAX}), DType::uint64, {UINT64_MAX}));
  CHECK(holds(ldexp(x, Array<std::uint64_t>{2, UINT64_MAX}), DType::float32, {12, inf}));
  CHECK(abs(-1.5) == 1.5);
}

template <class A, class B>
void expect_plain_forms(Batch& batch) {
  constexpr DType left = detail::dtype_of<A>;
  constexpr DType right = detail::dtype_of<B>;
  const EdgePairs pairs(left, right);
  const Array<> a = array_of(left, pairs.left);
  const Array<> b = array_of(right, pairs.right);
  const auto expect = [&]<class R>(const Array<>& result, Op op, R (*plain)(A, B)) {
    batch.expect(fmt::format("{} of {} and {}", info(op).name, left, right), result,
                 detail::dtype_of<R>,
                 pairs.map([&](Exact x, Exact y) -> Exact { return plain(A(x), B(y)); }));
  };
  const auto binary = [&](Op op, auto plain) { expect(on_arrays(op, false, a, b), op, plain); };
  binary(Op::minimum, +[](A x, B y) { return minimum(x, y); });
  binary(Op::maximum, +[](A x, B y) { return maximum(x, y); });
  binary(Op::floor_divide, +[](A x, B y) { return floor_divide(x, y); });
  binary(Op::true_divide, +[](A x, B y) { return true_divide(x, y); });
  binary(Op::mod, +[](A x, B y) { return mod(x, y); });
  expect(on_arrays(Op::where, false, b, a, b), Op::where, +[](A x, B y) { return where(y, x, y); });
  expect(
      on_arrays(Op::clip, false, a, b, Array{7}), Op::clip,
      +[](A x, B y) { return clip(x, y, 7); });
}

TEST_CASE("NumPy's functions give the same on arrays as on plain numbers") {
  Batch batch;
  expect_plain_forms<bool, bool>(batch);
  expect_plain_forms<std::int8_t, std::int8_t>(batch);
  expect_plain_forms<std::int32_t, std::int32_t>(batch);
  expect_plain_forms<std::int32_t, std::uint16_t>(batch);
  expect_plain_forms<std::int64_t, std::uint8_t>(batch);
  expect_plain_forms<std::uint32_t, std::uint16_t>(batch);
  expect_plain_forms<std::int64_t, float>(batch);
  expect_plain_forms<float, float>(batch);
  expect_plain_forms<double, double>(batch);
  batch.check();
}

TEST_CASE("a function gives the same bits for an operand that the compiler can work out") {
  const Array<int> x{5};
  const Array<double> one{1};
  CHECK(holds(tan(x >= x), values_of(tan(one))));
}

TEST_CASE("NumPy's functions give NumPy's values") {
  const Array<double> a{5.5, -5.5, 1, -1, 0, 1, not_a_number};
  const Array<double> b{-2, 2, 0.1, inf, -3, 0, 1};
  CHECK(holds(floor_divide(a, b), {-3, -3, 9, -1, -0.0, inf, not_a_number}));
  CHECK(holds(mod(a, b), {-0.5, 0.5, 0.09999999999999995, inf, -0.0, not_a_number, not_a_number}));
  CHECK(holds(minimum(a, b), {-2, -5.5, 0.1, -1, -3, 0, not_a_number}));
  CHECK(holds(maximum(b, a), {5.5, 2, 1, inf, 0, 1, not_a_number}));
  CHECK(holds(clip(a, -1, 2), {2, -1, 1, -1, 0, 1, not_a_number}));
  CHECK(holds(clip(Array{1, 9}, 5, 3), {3, 3}));
  CHECK(holds(where(a, 1, 0), DType::int32, {1, 1, 1, 1, 0, 1, 1}));
  CHECK(holds(true_divide(Array{7, 1, 0}, Array{2, 0, 0}), {3.5, inf, not_a_number}));
}

}  // namespace
}  // namespace onepass::test
