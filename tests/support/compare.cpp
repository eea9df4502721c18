#include "support/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <onepass/format.hpp>

namespace onepass::test {
namespace {

template <class Agree>
Verdict compare(const Values& actual, const Values& expected, const Agree& agree) {
  if (actual.size() != expected.size()) {
    return {fmt::format("{} values, not {}", actual.size(), expected.size())};
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (agree(actual[i], expected[i])) continue;
    return {fmt::format("value {} is {:.20g}, not {:.20g}", i, actual[i], expected[i])};
  }
  return {};
}

template <class T>
double ulp_error_of(Exact actual, Exact truth) {
  using Limits = std::numeric_limits<T>;
  if (!std::isfinite(actual) || !std::isfinite(truth) || (actual == 0 && truth == 0)) {
    return identical(actual, static_cast<T>(truth)) ? 0 : inf;
  }
  const int exponent = std::max(std::ilogb(truth), Limits::min_exponent - 1);
  return static_cast<double>(std::ldexp(std::abs(actual - truth), Limits::digits - 1 - exponent));
}

}  // namespace

bool identical(Exact a, Exact b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

Verdict identical(const Values& actual, const Values& expected) {
  return compare(actual, expected, [](Exact a, Exact b) { return identical(a, b); });
}

Verdict holds(const Array<>& array, const Values& expected) {
  return identical(values_of(array), expected);
}

Verdict holds(const Array<>& array, DType type, const Values& expected) {
  if (array.dtype() == type) return holds(array, expected);
  return {fmt::format("the type is {}, not {}", array.dtype(), type)};
}

double ulp_error(DType type, Exact actual, Exact truth) {
  return detail::part_of(type) == DType::float32 ? ulp_error_of<float>(actual, truth)
                                                 : ulp_error_of<double>(actual, truth);
}

Verdict within_ulps(const Array<>& array, const Values& truth, double ulps) {
  const DType type = array.dtype();
  return compare(values_of(array), truth,
                 [&](Exact a, Exact b) { return ulp_error(type, a, b) <= ulps; });
}

}  // namespace onepass::test
