// Complex numbers, against <complex> in long double.
#include "support/test.hpp"

namespace onepass::test {
namespace {

using Truth = std::complex<Exact>;

constexpr std::array complex_types{DType::complex64, DType::complex128};

/// Random points, then the axes with both signs of zero, where the branch cuts lie, and the
/// neighbourhoods of 0, 1 and i.
Values sample_parts(DType type, unsigned seed) {
  Values parts = random_values(detail::part_of(type), 600, seed);
  for (Exact& part : parts) part /= 4;
  const Values special{0, 0x1p-60, 0.5, 1 - 0x1p-20, 1 + 0x1p-20, 3};
  for (const Exact x : special) {
    for (const Exact y : special) {
      if (x != 0 || y != 0) parts.insert(parts.end(), {x, y, -x, y, x, -y, -x, -y});
    }
  }
  return parts;
}

std::vector<Truth> paired(const Values& parts) {
  std::vector<Truth> numbers;
  for (std::size_t i = 0; i < parts.size(); i += 2) numbers.emplace_back(parts[i], parts[i + 1]);
  return numbers;
}

/// In units of the type's epsilon, relative to the true modulus.
double relative_error(DType type, Truth actual, Truth truth) {
  if (actual == truth) return 0;
  const Exact epsilon = type == DType::complex64 ? 0x1p-23 : 0x1p-52;
  const Exact least_normal = type == DType::complex64 ? 0x1p-126 : 0x1p-1022;
  const Exact error = std::abs(actual - truth) / std::max(std::abs(truth), least_normal) / epsilon;
  return std::isnan(error) ? inf : static_cast<double>(error);
}

struct Function {
  const char* name;
  Array<> (*on_arrays)(const Array<>&, const Array<>&);
  Truth (*truth)(Truth, Truth);
};

#define ROW(expression)                                                                            \
  Function {                                                                                       \
    #expression,                                                                                   \
        [](const Array<>& z, [[maybe_unused]] const Array<>& w) -> Array<> { return expression; }, \
        [](Truth z, [[maybe_unused]] Truth w) -> Truth { return expression; }                      \
  }
const std::array functions{ROW(z + w),    ROW(z - w),       ROW(z* w),
                           ROW(z / w),    ROW(-z),          ROW(real(z)),
                           ROW(imag(z)),  ROW(abs(z)),      ROW(arg(z)),
                           ROW(norm(z)),  ROW(conj(z)),     ROW(proj(z)),
                           ROW(sqrt(z)),  ROW(exp(z)),      ROW(log(z)),
                           ROW(log10(z)), ROW(sin(z)),      ROW(cos(z)),
                           ROW(tan(z)),   ROW(asin(z)),     ROW(acos(z)),
                           ROW(atan(z)),  ROW(sinh(z)),     ROW(cosh(z)),
                           ROW(tanh(z)),  ROW(asinh(z)),    ROW(acosh(z)),
                           ROW(atanh(z)), ROW(real(z) / w), ROW(polar(abs(real(z)), imag(w)))};
#undef ROW

void check_functions(DType type, const Values& z_parts, const Values& w_parts,
                     const std::vector<std::string_view>& only = {}) {
  const Array<> z = array_of(type, z_parts);
  const Array<> w = array_of(type, w_parts);
  std::vector<Array<>> results;
  results.reserve(functions.size());
  for (const Function& f : functions) results.push_back(f.on_arrays(z, w).astype(type));
  eval(results);

  const std::vector<Truth> zs = paired(values_of(z));
  const std::vector<Truth> ws = paired(values_of(w));
  for (std::size_t f = 0; f < functions.size(); ++f) {
    if (!only.empty() && std::ranges::count(only, functions[f].name) == 0) continue;
    const std::vector<Truth> actual = paired(values_of(results[f]));
    std::vector<double> errors(zs.size());
    for (std::size_t i = 0; i < zs.size(); ++i) {
      errors[i] = relative_error(type, actual[i], functions[f].truth(zs[i], ws[i]));
    }
    const auto worst = std::ranges::max_element(errors) - errors.begin();
    INFO(fmt::format("{} in {} gives ({}, {}) for z = ({}, {})", functions[f].name, type,
                     actual[worst].real(), actual[worst].imag(), zs[worst].real(),
                     zs[worst].imag()));
    CHECK(errors[worst] <= 4);
  }
}

TEST_CASE("complex functions are within 4 epsilon of the modulus, on the right side of each cut") {
  for (const DType type : complex_types) {
    check_functions(type, sample_parts(type, 1), sample_parts(type, 2));
  }
}

TEST_CASE("no step of a complex function overflows or underflows before its result does") {
  const Values extremes{1.5e308, 1e308,  -1e300,  1e300, 3e200,  -1,     2,  1e200,  1e-300,
                        2e-300,  1e-200, -1e-250, 1,     1e-200, 1e-200, -1, 3e-322, -7e-323};
  check_functions(DType::complex128, extremes, extremes,
                  {"z / w", "sqrt(z)", "log(z)", "arg(z)", "asin(z)", "acos(z)", "atan(z)",
                   "asinh(z)", "acosh(z)", "atanh(z)"});
  const Values steep{710, 0.8, 709.9, -2.3, -3, 1};
  check_functions(DType::complex128, steep, steep, {"exp(z)"});
  const Values steeper{710.7, 0.8, -710.7, -2.3};
  check_functions(DType::complex128, steeper, steeper, {"sinh(z)", "cosh(z)", "tanh(z)"});
}

TEST_CASE("whole powers multiply, and others go through the logarithm") {
  const Array<std::complex<double>> z{{1, 2}, {0, -3}, {0, 0}};
  CHECK(holds(pow(z, 2), values_of(z * z)));
  CHECK(holds(pow(z, 0), {1, 0, 1, 0, 1, 0}));
  const std::vector<Truth> bases = paired(values_of(z));
  for (const std::complex<double> exponent : {std::complex(0.5, 0.25), {-3, 0}, {5, 0}}) {
    const std::vector<Truth> powers = paired(values_of(pow(z, exponent)));
    for (const std::size_t i : {0, 1}) {
      CHECK(relative_error(z.dtype(), powers[i], std::pow(bases[i], Truth(exponent))) <= 4);
    }
  }
  CHECK(pow(z, 0.5).item(2) == 0.0);
}

TEST_CASE("complex sums and products have the bits of C++") {
  const auto formula = [](const auto& z, const auto& w, const auto& x) {
    return (z * w - conj(z)) * x + (x - w);
  };
  using Complex = std::complex<float>;
  const Array z = array_of(DType::complex64, random_values(DType::float32, 134, 1)).as<Complex>();
  const Array w = array_of(DType::complex64, random_values(DType::float32, 134, 2)).as<Complex>();
  std::vector<Complex> expected(z.size());
  for (std::int64_t i = 0; i < z.size(); ++i) expected[i] = formula(z.item(i), w.item(i), 3.F);
  CHECK(formula(z, w, 3.0F).to_vector() == expected);
  CHECK(vectorize<Complex(Complex, Complex, float)>(formula)(z, w, 3).to_vector() == expected);
}

TEST_CASE("a complex number mixes with any real type") {
  const Array<std::complex<float>> z{{1, 2}, {INFINITY, 0}};
  CHECK(holds(2 * z, DType::complex64, {2, 4, inf, 0}));
  CHECK(holds(z + 0.5, DType::complex128, {1.5, 2, inf, 0}));
  CHECK(holds(Array<std::uint8_t>{3, 4} - z, DType::complex64, {2, -2, -inf, -0.0}));
  CHECK(holds(z == Array{1.0, inf}, DType::bool_, {0, 1}));
  CHECK(holds(z != z, {0, 0}));
  CHECK(holds(where(Array{false, true}, z, 7), {7, 0, inf, 0}));
  CHECK(holds(make_complex(Array{1, 2}, 0.5F), DType::complex64, {1, 0.5, 2, 0.5}));
  CHECK(holds(z.astype<std::complex<double>>(), DType::complex128, {1, 2, inf, 0}));
  CHECK(holds(conj(Array{2.0}), DType::complex128, {2, -0.0}));
}

TEST_CASE("complex zeros and infinities") {
  const Array<std::complex<double>> z{{1, -1}, {2, 3}};
  const Array<std::complex<double>> w{{0, 0}, {inf, 1}};
  CHECK(holds(z / w, {inf, -inf, 0, 0}));
  CHECK(holds(sqrt(w), {0, 0, inf, 0}));
  CHECK(holds(log(w), {-inf, 0, inf, 0}));
  CHECK(holds(proj(-w), {-0.0, -0.0, inf, -0.0}));
  CHECK(holds(exp(Array<std::complex<double>>{{inf, 0}, {-inf, 1}}), {inf, 0, 0, 0}));
}

TEST_CASE("a traced complex number is a variable with parts") {
  using Complex = std::complex<double>;
  const auto f = vectorize<std::tuple<Complex, double>(Complex)>([](auto c) {
    Expr<Complex> z;
    for (int step = 0; step < 3; ++step) z = z * z + c;
    z *= Complex(0, 1);
    return std::tuple{z, z.real() - z.imag()};
  });
  const auto [z, gap] = f(full({large_length}, Complex(1, 1)));
  CHECK(holds(z, repeated({-7, -7}, 2 * large_length)));
  CHECK(holds(gap, repeated({0}, large_length)));
}

TEST_CASE("complex numbers have no order, and never become real unasked") {
  const Array<> z = Array<std::complex<float>>{{1, 2}};
  CHECK_RAISES(TypeError, "use real, imag or abs", z < 1);
  CHECK_RAISES(TypeError, "floor: not for complex64", floor(z));
  CHECK_RAISES(TypeError, "complex64 has no cast to float32", z.astype<float>());
  CHECK_RAISES(TypeError, "which float64 cannot hold", z.item<double>());
}

}  // namespace
}  // namespace onepass::test
