#include "tolerance.hpp"

#include <algorithm>
#include <cmath>

#include "plain_folds.hpp"

namespace onepass::fuzz {
namespace {

using enum Tolerance::Kind;

constexpr Exact epsilon = std::numeric_limits<double>::epsilon();

/// Of the finite values.
struct Survey {
  explicit Survey(const Values& values) {
    for (const Exact x : values) {
      if (!std::isfinite(x)) continue;
      least = std::min(least, x);
      most = std::max(most, x);
      is_coarse &= x * 256 == std::rint(x * 256);
      if (x == 0) has_zero[std::signbit(x)] = true;
    }
  }

  [[nodiscard]] Exact largest() const { return std::max({Exact{0}, -least, most}); }

  Exact least = test::exact_inf;
  Exact most = -test::exact_inf;
  /// All are multiples of 1/256.
  bool is_coarse = true;
  /// Positive, and negative.
  std::array<bool, 2> has_zero{};
};

Exact length_of(const Step& step, const Shape& shape) {
  if (step.kind == Step::Kind::rolling) return Exact(step.amount);
  if (step.kind == Step::Kind::scan) return Exact(shape[step.axis]);
  Exact length = 1;
  for (const std::int64_t axis : step.list) length *= Exact(shape[axis]);
  return length;
}

/// How many terms the manual lets a sum add in their own type: more than one only if it has many,
/// and uses each element more than twice.
Exact run_of(const Step& step, const Shape& shape, std::int64_t source_size) {
  const bool rolls = step.kind == Step::Kind::rolling;
  const bool is_sum = step.fold == Fold::sum || step.fold == Fold::nansum;
  if (!is_sum || step.kind == Step::Kind::scan || (rolls && step.amount > 16)) return 1;
  std::int64_t terms = 1;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const bool has_windows = rolls && axis == step.axis;
    terms *= has_windows ? (shape[axis] - step.amount + 1) * step.amount : shape[axis];
  }
  if (terms < 16'384 || terms <= 2 * source_size) return 1;
  return std::min<Exact>(length_of(step, shape), 32);
}

Tolerance of_product(const Reading& input, Exact length) {
  Exact total = 0;
  Exact most = 0;
  bool is_exact = true;
  for (const Exact x : input.values) {
    if (!std::isfinite(x) || x == 0 || std::abs(x) == 1) continue;
    const Exact bits = std::abs(std::log2(std::abs(x)));
    total += bits;
    most = std::max(most, bits);
    is_exact &= std::abs(x) == std::ldexp(Exact{1}, std::ilogb(x));
  }
  // The product itself might overflow.
  if (std::min(total, most * length) > 120 || detail::is_complex(input.type)) return {unknown};
  Tolerance tolerance = ulps(input.type, 1);
  tolerance.relative += length * epsilon;
  return is_exact ? Tolerance{} : tolerance;
}

/// One bound for them all, which is unknown if they come near the limits of their type.
Tolerance for_all_results(const Step& step, const Reading& input, Exact run) {
  const DType type = result_of(step.fold, input.type);
  if (detail::is_integral(type)) return {};
  const Exact length = length_of(step, input.shape);
  if (step.fold == Fold::prod) return of_product(input, length);
  const Survey survey(input.values);
  if (needs_order(step.fold)) return {survey.has_zero[0] && survey.has_zero[1] ? bounded : exact};

  // All but the runs add up in double.
  const Exact largest_sum = length * survey.largest();
  const bool is_spread = step.fold == Fold::var || step.fold == Fold::stddev;
  const bool is_single = detail::part_of(type) == DType::float32;
  const bool has_exact_runs =
      run == 1 || !is_single || (survey.is_coarse && run * survey.largest() <= 0x1p16);
  if (!is_spread && survey.is_coarse && largest_sum < 0x1p44 && has_exact_runs) return {};
  if (largest_sum > (is_single ? 1e18 : 1e150)) return {unknown};
  Tolerance tolerance = ulps(type, 2);
  if (is_spread) {
    // Integers round on their way to double.
    const Exact range = std::max(Exact{0}, survey.most - survey.least);
    const Exact rounding = detail::is_integral(input.type) ? survey.largest() * epsilon : 0;
    const Exact error =
        8 * length * epsilon * range * range + 4 * rounding * (range + rounding) + 1e-300;
    tolerance.absolute += step.fold == Fold::var ? error : std::sqrt(error);
  } else {
    const bool divides = step.fold == Fold::mean || step.fold == Fold::nanmean;
    tolerance.absolute += largest_sum * epsilon * (divides ? 1 : length);
    if (!has_exact_runs) tolerance.absolute += largest_sum * run_error(type, run);
  }
  return tolerance;
}

}  // namespace

bool Range::holds(Exact x) const {
  if (std::isnan(x)) return may_be_nan;
  return (least <= x && x <= most) || (may_be_infinite && x == test::exact_inf);
}

Rows rows_along(const Shape& shape, int axis) {
  Rows rows{shape[axis]};
  for (std::size_t later = axis + 1; later < shape.size(); ++later) rows.stride *= shape[later];
  return rows;
}

Exact Tolerance::around(Exact value) const {
  return kind == bounded && std::isfinite(value) ? absolute + relative * std::abs(value) : 0;
}

bool Tolerance::allows(Exact actual, Exact expected) const {
  if (test::identical(actual, expected) || kind == unknown) return true;
  return kind == bounded && std::abs(actual - expected) <= around(expected);
}

Tolerance ulps(DType type, Exact count) {
  const auto of = [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    return Tolerance{bounded, count * Limits::denorm_min(), count * Limits::epsilon()};
  };
  return detail::computed_type(detail::part_of(type)) == DType::float32 ? of(float{})
                                                                        : of(double{});
}

Tolerance tolerance_of_fold(const Step& step, const Reading& input, std::int64_t source_size) {
  const Exact run = run_of(step, input.shape, source_size);
  Tolerance tolerance = for_all_results(step, input, run);
  if (tolerance.kind == exact || !detail::is_floating(input.type)) return tolerance;
  if (tolerance.kind == unknown) tolerance.ranges = plain_ranges(step, input, run);
  if (!tolerance.ranges.empty()) tolerance.kind = bounded;
  if (step.kind == Step::Kind::scan && step.fold == Fold::sum &&
      std::ranges::all_of(input.values, [](Exact x) { return x >= 0; }))
    tolerance.rising = rows_along(input.shape, step.axis);
  return tolerance;
}

}  // namespace onepass::fuzz
