// Random orders and choices. An order is that of random keys.
#include <onepass/random.hpp>
#include <onepass/select.hpp>

#include "frontend/functions/support.hpp"

namespace onepass::detail::inline frontend::numpy {
namespace {

Array<> random_like(Distribution distribution, DType type, const Shape& shape, const Seed& seed) {
  return Array<>(make_random(distribution, type, shape, seed));
}

/// The chances as `float64`. They are checked when they are evaluated.
Array<> chances_of(const Array<>& p, Int count) {
  require_real("choice", "p", p);
  if (p.shape() != Shape{count}) {
    raise<ShapeError>("choice: p has shape {}, but there are {} to choose from",
                      to_string(p.shape()), count);
  }
  // The square root of the type's precision, as in NumPy.
  const double tolerance = p.dtype() == DType::float32 ? 3.5e-4 : 1.5e-8;
  const Array<> chances = p.astype(DType::float64);
  return provided(all(chances >= 0) && abs(sum(chances) - 1) <= tolerance,
                  "choice: p must add up to 1, with no negative value or NaN", chances);
}

}  // namespace

Array<> random_order(Int count, const Seed& seed) {
  if (count < 0) raise<ValueError>("permutation: the count is {}, and must not be negative", count);
  return argsort(random_like(Distribution::integer, DType::uint64, {count}, seed));
}

Array<> shuffled(const Array<>& x, const Seed& seed, Int axis) {
  const Int own = axis_of("permutation", axis, x);
  return {make_lookup(x, random_order(x.shape()[own], seed), own), tag_of(x)};
}

Array<> random_positions(Int count, const Shape& shape, const Seed& seed,
                         const ChoiceOptions& options) {
  check_shape("choice", shape, DType::int64);
  const Int size = element_count(shape);
  if (count < 0 || (size > 0 && count == 0) || (!options.replace && size > count)) {
    raise<ValueError>("choice: shape {} asks for {} out of {}{}", to_string(shape), size, count,
                      options.replace ? "" : ", and replace is false");
  }
  if (size == 0) return zeros<Int>(shape);
  if (options.replace && !options.p)
    return Array<>(make_integers(DType::int64, 0, count, shape, seed));
  const Array<> draws = random_like(Distribution::uniform, DType::float64,
                                    options.replace ? shape : Shape{count}, seed);
  if (!options.p) return top_k(draws, size).second.reshape(shape);

  const Array<> chances = chances_of(*options.p, count);
  if (options.replace) {
    const Array<> ends = cumsum(chances);
    return searchsorted(ends(slice(0, -1)) / ends(-1), draws, "right");
  }
  // Each waits for an exponential time at the rate of its chance, and the first ones are taken.
  const Array<> times = where(chances > 0, log(-log1p(-draws)) - log(chances), not_a_number);
  return provided(count_nonzero(chances) >= size,
                  "choice: p has too few values above 0, as replace is false",
                  top_k(times, size, {.largest = false}).second.reshape(shape));
}

Array<> sampled(const Array<>& x, const Shape& shape, const Seed& seed,
                const ChoiceOptions& options) {
  require_rank("choice", "the array", x, 1);
  return looked_up(x, random_positions(x.shape()[0], shape, seed, options));
}

}  // namespace onepass::detail::inline frontend::numpy
