#include "plain_folds.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace onepass::fuzz {
namespace {

using Floats = std::numeric_limits<float>;
using Doubles = std::numeric_limits<double>;

constexpr std::int64_t most_additions = 400'000;
constexpr Range any_value{-test::exact_inf, test::exact_inf, true, true};
constexpr Range only_nan{test::exact_inf, -test::exact_inf, false, true};

/// Takes the elements of one result in turn.
class Accumulator {
 public:
  Accumulator(const Step& step, DType type, Exact run)
      : fold_(step.fold),
        ddof_(step.ddof),
        run_(run),
        is_single_(type != DType::float64),
        ulp_(ulps(type, 2)),
        largest_(is_single_ ? Floats::max() : Doubles::max()) {}

  void add(Exact x) {
    if (std::isnan(x)) {
      has_nan_ |= fold_ != Fold::nansum && fold_ != Fold::nanmean;
      return;
    }
    ++count_;
    is_negative_ ^= std::signbit(x);
    has_zero_ |= x == 0;
    has_infinity_ |= std::isinf(x);
    if (std::isinf(x)) return;
    if (fold_ == Fold::var || fold_ == Fold::stddev) return add_to_spread(x);
    if (x == 0) return;
    int exponent = 0;
    if (fold_ == Fold::prod) {
      fraction_ = std::frexp(fraction_ * std::abs(x), &exponent);
      exponent_ += exponent;
      return;
    }
    sum_ += x;
    // A sum may overflow if a plain loop in double does, which rounds a little differently.
    loop_overflows_ |= std::abs(sum_) > Doubles::max() * (1 - 1e-9);
    magnitude_ += std::abs(x);
    largest_term_ = std::max(largest_term_, std::abs(x));
    const auto digits = static_cast<std::uint64_t>(std::frexp(std::abs(x), &exponent) * 0x1p63);
    lowest_bit_ = std::min(lowest_bit_, exponent - 63 + std::countr_zero(digits));
  }

  [[nodiscard]] Range range() const {
    if (has_nan_) return only_nan;
    if (fold_ == Fold::prod) return product();
    if (has_infinity_ || loop_overflows_ || count_ <= Exact(ddof_)) return any_value;
    return fold_ == Fold::var || fold_ == Fold::stddev ? spread() : total();
  }

 private:
  /// Welford's method, from the first element so that a large offset costs no digits.
  void add_to_spread(Exact x) {
    if (count_ == 1) first_ = x;
    least_ = std::min(least_, x);
    most_ = std::max(most_, x);
    const Exact distance = x - first_ - mean_;
    mean_ += distance / count_;
    squares_ += distance * (x - first_ - mean_);
  }

  /// Widened by the last rounding, which may give an infinity.
  [[nodiscard]] Range rounded(Exact least, Exact most) const {
    const auto round = [&](Exact x) -> Exact {
      return is_single_ ? static_cast<float>(x) : static_cast<double>(x);
    };
    return {round(least - ulp_.around(least)), round(most + ulp_.around(most))};
  }

  [[nodiscard]] Range product() const {
    if (has_zero_ && has_infinity_) return only_nan;
    if (has_zero_) return {0, 0};
    const auto exponent = static_cast<int>(std::clamp<std::int64_t>(exponent_, -5000, 5000));
    const Exact value =
        std::ldexp(is_negative_ ? -fraction_ : fraction_, has_infinity_ ? 5000 : exponent);
    const Exact error = std::abs(value) * count_ * Doubles::epsilon();
    return rounded(value - error, value + error);
  }

  [[nodiscard]] Range total() const {
    const bool no_order_rounds = magnitude_ < std::ldexp(Exact{1}, lowest_bit_ + Doubles::digits);
    Exact error = no_order_rounds ? 0 : count_ * Doubles::epsilon() * magnitude_;
    if (run_ > 1) {
      const Exact of_run = std::min(magnitude_, run_ * largest_term_);
      const Exact rounding = run_error(is_single_ ? DType::float32 : DType::float64, run_);
      if (of_run * (1 + rounding) > largest_) return any_value;
      if (is_single_ && of_run > std::ldexp(Exact{1}, lowest_bit_ + Floats::digits))
        error += magnitude_ * rounding;
    }
    const Exact divisor = fold_ == Fold::mean || fold_ == Fold::nanmean ? count_ : 1;
    Range result = rounded((sum_ - error) / divisor, (sum_ + error) / divisor);
    // Only a result that is well in range must be finite.
    if (result.least < -largest_ / 4) result.least = -test::exact_inf;
    if (result.most > largest_ / 4) result.most = test::exact_inf;
    return result;
  }

  [[nodiscard]] Range spread() const {
    const Exact value = squares_ / (count_ - Exact(ddof_));
    const Exact width = most_ - least_;
    const Exact error = 8 * count_ * Doubles::epsilon() * width * width + 1e-300;
    const Exact least = std::max(Exact{0}, value - error);
    Range result = fold_ == Fold::var ? rounded(least, value + error)
                                      : rounded(std::sqrt(least), std::sqrt(value + error));
    result.may_be_infinite = count_ * std::max(least_ * least_, most_ * most_) > largest_ / 16;
    return result;
  }

  Fold fold_;
  std::int64_t ddof_;
  Exact run_;
  bool is_single_;
  Tolerance ulp_;
  Exact largest_;

  Exact count_ = 0;
  bool has_nan_ = false, has_zero_ = false, has_infinity_ = false, is_negative_ = false;
  /// A product is `fraction_` times 2 to the power of `exponent_`.
  Exact fraction_ = 1;
  std::int64_t exponent_ = 0;
  /// All terms of a sum are multiples of 2 to the power of `lowest_bit_`.
  Exact sum_ = 0, magnitude_ = 0, largest_term_ = 0;
  bool loop_overflows_ = false;
  int lowest_bit_ = Doubles::max_exponent;
  Exact first_ = 0, mean_ = 0, squares_ = 0, least_ = test::exact_inf, most_ = -test::exact_inf;
};

std::vector<Range> reduction_ranges(const Step& step, const Reading& input, Exact run) {
  // By how much each axis of the input moves the place in the result.
  std::vector<std::int64_t> moves(input.shape.size());
  std::int64_t count = 1;
  for (auto axis = std::ssize(moves); axis-- > 0;) {
    if (std::ranges::count(step.list, axis) == 0)
      moves[axis] = std::exchange(count, count * input.shape[axis]);
  }
  std::vector totals(count, Accumulator(step, input.type, run));
  for (std::int64_t i = 0; i < std::ssize(input.values); ++i) {
    std::int64_t place = 0;
    for (std::int64_t axis = std::ssize(moves), rest = i; axis-- > 0; rest /= input.shape[axis])
      place += rest % input.shape[axis] * moves[axis];
    totals[place].add(input.values[i]);
  }
  std::vector<Range> ranges(count);
  std::ranges::transform(totals, ranges.begin(), &Accumulator::range);
  return ranges;
}

}  // namespace

Exact run_error(DType type, Exact run) {
  const Exact roundings = (run - 1) * ulps(type, 0.5).relative;
  return roundings / (1 - roundings);
}

std::vector<Range> plain_ranges(const Step& step, const Reading& input, Exact run) {
  const bool rolls = step.kind == Step::Kind::rolling;
  if (input.values.empty() || std::ssize(input.values) * (rolls ? step.amount : 1) > most_additions)
    return {};
  if (step.kind == Step::Kind::reduce) return reduction_ranges(step, input, run);

  const auto [length, stride] = rows_along(input.shape, step.axis);
  const Accumulator empty(step, input.type, run);
  std::vector<Accumulator> totals;
  std::vector<Range> ranges;
  for (std::int64_t i = 0; i < std::ssize(input.values); ++i) {
    if (!rolls) {
      if (i % (length * stride) == 0) totals.assign(stride, empty);
      totals[i % stride].add(input.values[i]);
      ranges.push_back(totals[i % stride].range());
    } else if (i / stride % length + step.amount <= length) {
      Accumulator window = empty;
      for (std::int64_t j = 0; j < step.amount; ++j) window.add(input.values[i + j * stride]);
      ranges.push_back(window.range());
    }
  }
  return ranges;
}

}  // namespace onepass::fuzz
