// `**`, which unlike `pow` keeps integers exact.
#include <onepass/control.hpp>
#include <onepass/math.hpp>
#include <onepass/vectorize.hpp>

#include "data/formula/constants.hpp"
#include "data/formula/operations.hpp"
#include "frontend/array/tags.hpp"

namespace onepass::detail::inline data::formula {
namespace {

/// Up to this exponent, products are more accurate than `pow` has to be.
constexpr int most_factors = 4;

Term product_of(const Term& base, int factors) {
  if (factors == 1) return base;
  const Term square = compute(Op::multiply, {base, base});
  return factors == 2 ? square : compute(Op::multiply, {square, factors == 3 ? base : square});
}

/// By squaring. A negative exponent drops the fraction, as in numexpr.
Array<> integer_power(const Array<>& bases, const Array<>& exponents) {
  using Int = std::int64_t;
  static const auto function = vectorize<Int(Int, Int)>([](auto base, auto exponent) {
    Expr<Int> result = where(exponent < 0 && base != 1 && base != -1, 0, 1);
    exponent = where(exponent < 0, exponent & 1, exponent);
    while_([&] { return exponent > 0; },
           [&] {
             result = where((exponent & 1) != 0, result * base, result);
             base *= base;
             exponent >>= 1;
           });
    return result;
  });
  return function(bases.astype<Int>(), exponents.astype<Int>());
}

}  // namespace

Term power(const Term& base, const Term& exponent) {
  const DType base_type = number_type(base);
  const DType exponent_type = number_type(exponent);
  const double known = real_of(exponent).value_or(std::numeric_limits<double>::quiet_NaN());
  const bool is_small = known >= 1 && known <= most_factors && known == std::trunc(known);
  const bool is_integer = is_integral(base_type) && is_integral(exponent_type) && !(known < 0);
  if (base.is_constant() && exponent.is_constant()) {
    return is_small && is_complex(base_type) ? product_of(base, static_cast<int>(known))
                                             : compute(Op::pow, {base, exponent});
  }

  // Integer powers are computed in 64 bits, since they soon outgrow 32.
  const DType type = is_integer ? (base_type == DType::uint64 ? base_type : DType::int64)
                     : is_integral(base_type) ? DType::float64
                                              : base_type;
  if (is_small) return product_of(in_type(array_of(base), type), static_cast<int>(known));
  if (is_integer) {
    const Array<> result = integer_power(array_of(base), array_of(exponent)).astype(type);
    return missing_with(exponent, missing_with(base, result));
  }
  if (known == 0.5) return compute(Op::sqrt, {base});
  if (known == -1) return compute(Op::true_divide, {Whole{1}, base});
  return compute(Op::pow, {base, exponent});
}

}  // namespace onepass::detail::inline data::formula
