// Arithmetic and NVIDIA's maths library, run on the stand-in and compared with the host.
#include <cmath>
#include <limits>
#include <random>

#include "test/harness.hpp"

#define DEVICE
#include "test/kernels/integers.inc"

namespace onepass::cuda_sim::test {
namespace {

using Exact = long double;

struct Case {
  const char* name;
  Exact (*reference)(Exact x, Exact y);
  double ulps;
};

// The bounds allow for the errors that NVIDIA documents. 0.5 means correctly rounded.
#define UNARY(f, ulps) {#f, [](Exact x, Exact) -> Exact { return std::f(x); }, ulps}
#define BINARY(f, ulps) {#f, [](Exact x, Exact y) -> Exact { return std::f(x, y); }, ulps}
// clang-format off
constexpr Case cases[] = {
    UNARY(exp, 2.5), UNARY(exp2, 2.5), UNARY(expm1, 2), UNARY(log, 2), UNARY(log2, 2),
    UNARY(log10, 2.5), UNARY(log1p, 2), UNARY(logb, 0), UNARY(sin, 2.5), UNARY(cos, 2.5),
    UNARY(tan, 4.5), UNARY(asin, 2.5), UNARY(acos, 2.5), UNARY(atan, 2.5), UNARY(sqrt, 0.5),
    UNARY(cbrt, 2), UNARY(sinh, 3.5), UNARY(cosh, 2.5), UNARY(tanh, 2.5), UNARY(asinh, 3.5),
    UNARY(acosh, 4.5), UNARY(atanh, 3.5), UNARY(fabs, 0), UNARY(erf, 2.5), UNARY(erfc, 5.5),
    UNARY(tgamma, 10.5), UNARY(floor, 0), UNARY(ceil, 0), UNARY(trunc, 0), UNARY(round, 0),
    UNARY(rint, 0), BINARY(pow, 4.5), BINARY(atan2, 3.5), BINARY(hypot, 3.5), BINARY(fmod, 0),
    BINARY(remainder, 0), BINARY(fmin, 0), BINARY(fmax, 0), BINARY(fdim, 0.5), BINARY(copysign, 0),
    {"lgamma", [](Exact x, Exact) { return std::lgamma(std::abs(x)); }, 6.5},
    {"fma", [](Exact x, Exact y) { return std::fma(x, y, x); }, 0.5},
    {"ldexp", [](Exact x, Exact y) { return std::ldexp(x, int(std::fmin(std::abs(y), 300)) - 9); }, 0.5},
    {"ilogb", [](Exact x, Exact) -> Exact { return std::isnormal(x) ? std::ilogb(x) : 0; }, 0},
};
// clang-format on

// Special values, ordinary ones, and ones of every magnitude.
template <class T>
std::vector<T> samples(unsigned seed) {
  using Limits = std::numeric_limits<T>;
  const T specials[] = {0,
                        1,
                        -1,
                        2.5,
                        Limits::denorm_min(),
                        Limits::infinity(),
                        -Limits::infinity(),
                        Limits::quiet_NaN()};
  std::vector<T> values(64);
  for (unsigned i = 0; i < 64; ++i) values[i] = specials[seed % 2 == 0 ? i % 8 : i / 8];
  std::mt19937 random(seed);
  std::uniform_real_distribution<T> unit(-1, 1);
  std::uniform_int_distribution exponent(Limits::min_exponent, Limits::max_exponent - 1);
  for (int i = 0; i < 300; ++i) {
    values.insert(values.end(),
                  {unit(random), 20 * unit(random), std::ldexp(unit(random), exponent(random))});
  }
  return values;
}

template <class T>
Exact error_in_ulps(T actual, Exact expected) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(expected) && std::isnan(actual)) return 0;
  if (actual == static_cast<T>(expected)) return 0;
  const int exponent = std::max(std::ilogb(expected), Limits::min_exponent - 1);
  return std::abs(actual - expected) / std::ldexp(Exact{Limits::epsilon()}, exponent);
}

template <class T>
std::vector<T> map(const Gpu& gpu, const std::string& kernel, const std::vector<T>& a,
                   const std::vector<T>& b) {
  const Address out = allocate(a.size() * sizeof(T));
  const int status = gpu.run(kernel, {}, upload(a), upload(b), out, static_cast<int>(a.size()));
  REQUIRE_MESSAGE(status == 0, control().last_fault());
  return download<T>(out, a.size());
}

template <class T>
void check_function(const Gpu& gpu, const std::string& name, auto reference, double ulps) {
  const std::string kernel = name + (sizeof(T) == 4 ? "_f32" : "_f64");
  const std::vector<T> a = samples<T>(1);
  const std::vector<T> b = samples<T>(2);
  const std::vector<T> results = map(gpu, kernel, a, b);
  std::size_t i = 0;
  while (i < a.size() && error_in_ulps(results[i], reference(a[i], b[i])) <= ulps) ++i;
  CHECK_MESSAGE(i == a.size(), kernel, "(", a[i], ", ", b[i], ") is ", results[i], ", off by ",
                error_in_ulps(results[i], reference(a[i], b[i])), " ulps");
}

template <class T>
void check_functions(const Gpu& gpu) {
  for (const Case& entry : cases) check_function<T>(gpu, entry.name, entry.reference, entry.ulps);
  check_function<T>(gpu, "nextafter", [](T x, T y) { return std::nextafter(x, y); }, 0);
  check_function<T>(gpu, "arithmetic", [](T x, T y) { return (x * y + x) / y - x; }, 0);
}

TEST_CASE("real functions match the host") {
  in_both_dialects("maths", [](const Gpu& gpu) {
    check_functions<float>(gpu);
    check_functions<double>(gpu);
  });
}

TEST_CASE("fast intrinsics and directed rounding work") {
  in_both_dialects("maths", [](const Gpu& gpu) {
    const double x = 1.5;
    const double y = 3;
    CHECK(map<float>(gpu, "fast_f32", {1.5}, {3})[0] ==
          doctest::Approx(std::exp(x) + std::log(y) + std::sin(x) + std::cos(x) + x / y +
                          1 / std::sqrt(y) + std::pow(y, x) + 1));
    CHECK(map<float>(gpu, "directed_f32", {1, 1}, {1e-20F, 1}) == std::vector<float>{0x1p-23F, 0});
  });
}

TEST_CASE("integers of every width match the host") {
  std::mt19937_64 random(3);
  std::vector<unsigned long long> a;
  std::vector<unsigned long long> b;
  std::vector<unsigned long long> expected;
  for (int i = 0; i < 12'000; ++i) {
    a.push_back(random());
    b.push_back(random() >> (i % 61));
    expected.push_back(mix(a.back(), b.back(), i));
  }
  in_both_dialects("integers",
                   [&](const Gpu& gpu) { CHECK(map(gpu, "mix_all", a, b) == expected); });
}

TEST_CASE("dot products of bytes and halves work") {
  in_both_dialects("integers", [](const Gpu& gpu) {
    const Address out = upload(std::vector<int>(4));
    REQUIRE(gpu.run("dot_products", {1, 1}, 0xFFFF'0302U, 0x0705'FE04U, out) == 0);
    CHECK(download<int>(out, 4) ==
          std::vector{1000 + 2 * 4 + 3 * -2 - 5 - 7, 1000 + 2 * 4 + 3 * 254 + 255 * (5 + 7),
                      1000 + 0x302 * 4 + 2, 1000 + 0x302 * 5 + 0xFFFF * 7});
  });
}

TEST_CASE("bit intrinsics, saturating casts and byte vectors work") {
  in_both_dialects("integers", [](const Gpu& gpu) {
    const Address out = upload(std::vector<std::uint64_t>(9));
    REQUIRE(gpu.run("bits", {1, 1}, 0x0000'00F0'0000'1230ULL, 1e20F, 0x0403'0201U, out) == 0);
    CHECK(download<std::uint64_t>(out, 9) ==
          std::vector<std::uint64_t>{8, 24, 5, 0x0C48'0000'0F00'0000, 0xF000'3012, 0xE100,
                                     0x7FFF'FFFF, 0, 0x0102'0304});
  });
}

}  // namespace
}  // namespace onepass::cuda_sim::test
