// What each accumulator does, for arrays and for traced values alike.
#pragma once

#include <onepass/math.hpp>

#include "data/groups/accumulators.hpp"

namespace onepass::detail::inline data::rules {

constexpr bool takes_values(Accumulator each) { return each > Accumulator::last_row; }
constexpr bool has_integers(Accumulator each) { return each < Accumulator::min; }

/// The words of a group without rows, as `int64` or `float64`.
std::vector<Scalar> empty_state(Accumulator accumulator);

template <class Real>
auto is_huge(const Real& x) {
  return abs(x) >= 0x1p959;
}

/// `Real` is `Array<double>` or `Expr<double>`.
template <class Real>
Real real_result(Accumulator accumulator, const std::vector<Real>& state) {
  if (accumulator == Accumulator::product) return ldexp(state[0], cast<int>(state[1]));
  if (accumulator != Accumulator::sum) return state[0];
  const Real usual = state[0] + state[1];
  return where(state[2] == 0, usual, (state[2] + usual * 0x1p-64) * 0x1p64);
}

using RealState = std::vector<Expr<double>>;

RealState state_of(Accumulator accumulator, const Expr<double>& value);
RealState merged(Accumulator accumulator, const RealState& earlier, const RealState& later);
Expr<std::int64_t> merged(Accumulator accumulator, const Expr<std::int64_t>& earlier,
                          const Expr<std::int64_t>& later);

}  // namespace onepass::detail::inline data::rules
