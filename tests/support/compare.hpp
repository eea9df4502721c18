// Comparisons for CHECK that show the first difference when they fail.
#pragma once

#include <ostream>
#include <string>

#include "support/values.hpp"

namespace onepass::test {

struct [[nodiscard]] Verdict {
  /// Empty if there is none.
  std::string difference;

  explicit operator bool() const { return difference.empty(); }
  friend std::ostream& operator<<(std::ostream& out, const Verdict& verdict) {
    return out << verdict.difference;
  }
};

/// The same bits, so 0 is not -0. Only NaNs are all alike, as hardware differs in their payloads.
bool identical(Exact a, Exact b);
Verdict identical(const Values& actual, const Values& expected);
template <class A, class B>
Verdict identical(const Array<A>& actual, const Array<B>& expected) {
  return identical(values_of(actual), values_of(expected));
}

/// Identical values, in row-major order.
Verdict holds(const Array<>& array, const Values& expected);
Verdict holds(const Array<>& array, DType type, const Values& expected);

/// The error of a float of this type, in units in the last place of the true value. A NaN, an
/// infinity or a zero's sign is either right or infinitely wrong.
double ulp_error(DType type, Exact actual, Exact truth);
Verdict within_ulps(const Array<>& array, const Values& truth, double ulps);

}  // namespace onepass::test
