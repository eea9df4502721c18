// Random orders and choices. An order is that of random keys.
#include <cmath>
#include <onepass/random.hpp>
#include <onepass/select.hpp>
#include <onepass/types.hpp>

#include "frontend/functions/support.hpp"

namespace onepass::detail::inline frontend::numpy {
namespace {

Array<> random_like(Distribution distribution, DType type, const Shape& shape, const Seed& seed) {
  return Array<>(make_random(distribution, type, shape, seed));
}

void check_chances(const Array<>& p, Int count) {
  require_real("choice", "p", p);
  if (p.shape() == Shape{count}) return;
  raise<ShapeError>("choice: p has shape {}, but there are {} to choose from", to_string(p.shape()),
                    count);
}

/// So many different numbers below `count`, which is at least 16 times as large. They are the first
/// distinct ones among enough draws, which fall short with a chance below 10^-70.
Array<> few_distinct(Int count, Int size, const Seed& seed) {
  const Int drawn = 2 * size + 64;
  const Array<> draws(make_integers(DType::int64, 0, count, {drawn}, seed));
  const Array<> order = argsort(draws);
  const Array<> is_repeated = diff(looked_up(draws, order), {.prepend = -1}) == 0;
  return looked_up(draws, sort(where(is_repeated, drawn - 1, order))(slice(0, size)));
}

}  // namespace

Array<> random_order(Int count, const Seed& seed) {
  if (count < 0) raise<ValueError>("permutation: the count is {}, and must not be negative", count);
  return argsort(random_like(Distribution::integer, DType::uint64, {count}, seed));
}

Array<> shuffled(const Array<>& x, const Seed& seed, Int axis) {
  const TargetOf target({x});
  const Int own = axis_of("permutation", axis, x);
  return {make_lookup(x, random_order(x.shape()[own], seed), own), tag_of(x)};
}

Array<> random_positions(Int count, const Shape& shape, const Seed& seed,
                         const ChoiceOptions& options) {
  const TargetOf target(
      {options.p, seed.array != nullptr ? Operand(Array<>(*seed.array)) : Operand()});
  check_shape("choice", shape, DType::int64);
  const Int size = element_count(shape);
  if (count < 0 || (size > 0 && count == 0) || (!options.replace && size > count)) {
    raise<ValueError>("choice: shape {} asks for {} out of {}{}", to_string(shape), size, count,
                      options.replace ? "" : ", and replace is false");
  }
  if (size == 0) return zeros<Int>(shape);
  if (options.replace && !options.p)
    return Array<>(make_integers(DType::int64, 0, count, shape, seed));
  if (!options.p && size <= count / 16) return few_distinct(count, size, seed).reshape(shape);
  const Array<> draws = random_like(Distribution::uniform, DType::float64,
                                    options.replace ? shape : Shape{count}, seed);
  if (!options.p) return top_k(draws, size).second.reshape(shape);

  check_chances(*options.p, count);
  const Array<> chances = (*options.p).astype(DType::float64);
  const auto checked = [&](const Array<>& positions) {
    // The square root of the type's precision, as in NumPy.
    const DType type = (*options.p).dtype();
    const double tolerance = std::sqrt(finfo(is_floating(type) ? type : DType::float64).eps);
    return provided(all(chances >= 0) && abs(sum(chances) - 1) <= tolerance,
                    "choice: p must add up to 1, with no negative value or NaN", positions);
  };
  if (options.replace) {
    const Array<> ends = cumsum(chances);
    return checked(searchsorted(ends(slice(0, -1)) / ends(-1), draws, "right"));
  }
  // Each waits for an exponential time at the rate of its chance, and the first ones are taken.
  const Array<> times = where(chances > 0, log(-log1p(-draws)) - log(chances), not_a_number);
  return checked(provided(count_nonzero(chances) >= size,
                          "choice: p has too few values above 0, as replace is false",
                          top_k(times, size, {.largest = false}).second.reshape(shape)));
}

Array<> sampled(const Array<>& x, const Shape& shape, const Seed& seed,
                const ChoiceOptions& options) {
  const TargetOf target({x});
  require_rank("choice", "the array", x, 1);
  return looked_up(x, random_positions(x.shape()[0], shape, seed, options));
}

}  // namespace onepass::detail::inline frontend::numpy
