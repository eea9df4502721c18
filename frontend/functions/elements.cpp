// Elementwise functions that have options, or lists of operands.
#include <onepass/select.hpp>
#include <onepass/types.hpp>

#include "frontend/functions/support.hpp"

namespace onepass::detail::inline frontend::numpy {
namespace {

Array<> closeness(std::string_view function, const Array<>& a, const Array<>& b, double rtol,
                  double atol, bool equal_nan) {
  broadcast_of(function, a.shape(), b.shape());
  const DType type = result_of(Fold::mean, common_of(a, b));
  const Array<> x = a.astype(type);
  const Array<> y = b.astype(type);
  const Array<> bound = constant(atol, part_of(type)) + constant(rtol, part_of(type)) * abs(y);
  const Array<> is_close = (abs(x - y) <= bound && isfinite(y)) || x == y;
  return equal_nan ? Array<>(is_close || (isnan(x) && isnan(y))) : is_close;
}

}  // namespace

Array<> isclose(const Array<>& a, const Array<>& b, const double& rtol, const double& atol,
                const bool& equal_nan) {
  return closeness("isclose", a, b, rtol, atol, equal_nan);
}

Array<> allclose(const Array<>& a, const Array<>& b, const double& rtol, const double& atol,
                 const bool& equal_nan) {
  return all(closeness("allclose", a, b, rtol, atol, equal_nan));
}

Array<> array_equal(const Array<>& a, const Array<>& b, const bool& equal_nan) {
  if (a.shape() != b.shape()) return filled(a, DType::bool_, {}, false);
  const Array<> is_equal = as_numbers(a) == as_numbers(b);
  return all(equal_nan ? Array<>(is_equal || (isnan(a) && isnan(b))) : is_equal);
}

Array<> nan_to_num(const Array<>& x, const double& nan, const Operand& posinf,
                   const Operand& neginf) {
  if (!may_hold_nan(x)) return x;
  if (is_complex(x.dtype())) {
    return make_complex(nan_to_num(real(x), nan, posinf, neginf),
                        nan_to_num(imag(x), nan, posinf, neginf));
  }
  const DType type = x.dtype();
  Array<> numbers = where(isnan(x), constant(nan, type), as_numbers(x));
  if (is_integral(type)) return numbers;
  const double greatest = finfo(type).max;
  const auto replacement = [&](std::string_view name, const Operand& given, double otherwise) {
    return given ? beside(type, "nan_to_num", name, *given).astype(type)
                 : constant(otherwise, type);
  };
  return where(isinf(x),
               where(numbers > 0.0F, replacement("posinf", posinf, greatest),
                     replacement("neginf", neginf, -greatest)),
               numbers);
}

Array<> first_chosen(const std::vector<Array<>>& conditions, const std::vector<Array<>>& choices,
                     const Operand& otherwise) {
  if (conditions.size() != choices.size() || conditions.empty()) {
    raise<ValueError>("select: there are {} conditions and {} choices; give one or more of each",
                      conditions.size(), choices.size());
  }
  std::vector<DType> types;
  Shape shape = otherwise ? (*otherwise).shape() : Shape{};
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (conditions[i].dtype() != DType::bool_ && tag_of(conditions[i]) != Tag::condition)
      raise<TypeError>("select: condition {} is {}, not bool", i, name_of(conditions[i].dtype()));
    types.push_back(choices[i].dtype());
    shape = broadcast_of("select", broadcast_of("select", shape, conditions[i].shape()),
                         choices[i].shape());
  }
  const TargetOf target({conditions[0]});
  const Array<> zero = constant(0, common_type(types));
  Array<> result = otherwise ? fitted_to("select", otherwise, zero) : zero;
  for (std::size_t i = choices.size(); i-- > 0;)
    rebind(result, where(conditions[i], in_type(choices[i], zero.dtype()), result));
  return result;
}

}  // namespace onepass::detail::inline frontend::numpy
