#include "data/groups/rules.hpp"

#include <onepass/arrange.hpp>
#include <onepass/create.hpp>
#include <onepass/functions.hpp>
#include <onepass/reduce.hpp>

#include "frontend/array/nodes.hpp"

namespace onepass::detail::inline data {

std::vector<Scalar> rules::empty_state(Accumulator accumulator) {
  constexpr double infinite = std::numeric_limits<double>::infinity();
  switch (accumulator) {
    case Accumulator::count:
    case Accumulator::integer_sum: return {std::int64_t{0}};
    case Accumulator::integer_product: return {std::int64_t{1}};
    case Accumulator::first_row:
    case Accumulator::integer_min: return {INT64_MAX};
    case Accumulator::last_row:
    case Accumulator::integer_max: return {INT64_MIN};
    case Accumulator::min: return {infinite};
    case Accumulator::max: return {-infinite};
    case Accumulator::nanmin:
    case Accumulator::nanmax: return {std::numeric_limits<double>::quiet_NaN()};
    case Accumulator::product: return {1.0, 0.0};
    case Accumulator::sum:
    case Accumulator::moments: break;
  }
  return {0.0, 0.0, 0.0};
}

rules::RealState rules::state_of(Accumulator accumulator, const Expr<double>& value) {
  if (accumulator == Accumulator::sum) {
    // Adding -0 changes nothing, so it costs nothing.
    return {where(is_huge(value), 0.0, value), -0.0, where(is_huge(value), value * 0x1p-64, 0.0)};
  }
  if (accumulator == Accumulator::product) {
    Expr<int> exponent;
    const Expr<double> significand = frexp(value, &exponent);
    return {significand, exponent};
  }
  if (accumulator != Accumulator::moments) return {value};
  // An infinity has no finite deviation from anything.
  return {value == value, where(value == value, value, 0.0),
          where(isinf(value), value - value, 0.0)};
}

rules::RealState rules::merged(Accumulator accumulator, const RealState& earlier,
                               const RealState& later) {
  const Expr<double>&a = earlier[0], &b = later[0];
  switch (accumulator) {
    case Accumulator::min: return {minimum(a, b)};
    case Accumulator::max: return {maximum(a, b)};
    case Accumulator::nanmin: return {fmin(a, b)};
    case Accumulator::nanmax: return {fmax(a, b)};
    case Accumulator::sum: {
      // Knuth's two-sum finds the rounding error exactly.
      const Expr<double> total = a + b;
      const Expr<double> taken = total - a;
      return {total, earlier[1] + later[1] + ((a - (total - taken)) + (b - taken)),
              earlier[2] + later[2]};
    }
    case Accumulator::product: {
      const RealState both = state_of(accumulator, a * b);
      return {both[0], both[1] + earlier[1] + later[1]};
    }
    default: {
      // The update of Chan, Golub and LeVeque.
      const Expr<double> share = b / maximum(a + b, 1.0);
      const Expr<double> gap = later[1] - earlier[1];
      return {a + b, earlier[1] + gap * share, earlier[2] + later[2] + (gap * a) * (gap * share)};
    }
  }
}

Expr<std::int64_t> rules::merged(Accumulator accumulator, const Expr<std::int64_t>& earlier,
                                 const Expr<std::int64_t>& later) {
  switch (accumulator) {
    case Accumulator::integer_product: return earlier * later;
    case Accumulator::first_row:
    case Accumulator::integer_min: return minimum(earlier, later);
    case Accumulator::last_row:
    case Accumulator::integer_max: return maximum(earlier, later);
    default: return earlier + later;
  }
}

States empty_states(Accumulator accumulator, std::int64_t groups, Target target) {
  States states;
  for (const Scalar word : rules::empty_state(accumulator))
    states.emplace_back(constant_node(word.type, {groups}, target, word));
  return states;
}

Array<> result_of(Accumulator accumulator, const States& states) {
  if (rules::has_integers(accumulator)) return states[0];
  std::vector<Array<double>> words;
  for (const Array<>& word : states) words.push_back(word.as<double>());
  return rules::real_result(accumulator, words);
}

States accumulate_whole(const Accumulation& one, std::int64_t rows, Target target) {
  const Accumulator accumulator = one.accumulator;
  if (rows == 0) return empty_states(accumulator, 1, target);
  // Stored, since a constant would take a launch of its own.
  const auto number = [&](auto n) { return Array<>(Array(std::vector{n}).to(target)); };
  if (one.merges || accumulator == Accumulator::product)
    return accumulate({1, Array<>(constant_node(DType::int32, {rows}, target, 0))}, {&one, 1})[0];
  if (!rules::takes_values(accumulator)) {
    return {number(accumulator == Accumulator::count       ? rows
                   : accumulator == Accumulator::first_row ? 0
                                                           : rows - 1)};
  }
  const Array<> x =
      one.inputs[0].astype(rules::has_integers(accumulator) ? DType::int64 : DType::float64);
  switch (accumulator) {
    case Accumulator::integer_sum: return {sum(x, keepdims)};
    case Accumulator::integer_product: return {prod(x, keepdims)};
    case Accumulator::integer_min:
    case Accumulator::min: return {min(x, keepdims)};
    case Accumulator::integer_max:
    case Accumulator::max: return {max(x, keepdims)};
    case Accumulator::nanmin: return {nanmin(x, keepdims)};
    case Accumulator::nanmax: return {nanmax(x, keepdims)};
    case Accumulator::sum:
      return {sum(where(rules::is_huge(x), 0.0, x), keepdims), number(0.0),
              sum(where(rules::is_huge(x), x * 0x1p-64, 0.0), keepdims)};
    default: {
      const Array<> present = count_nonzero(x == x, keepdims).astype<double>();
      const Array<> centre = where(present > 0, nanmean(x, keepdims), 0.0);
      return {present, centre, sum(where(x == x, square(x - centre), 0.0), keepdims)};
    }
  }
}

}  // namespace onepass::detail::inline data
