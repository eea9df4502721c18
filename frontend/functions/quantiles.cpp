// Medians and quantiles. Each lies between the elements at two neighbouring ranks, which are
// selected without a sort. The methods are those of Hyndman and Fan, under NumPy's names.
#include "frontend/functions/sorting.hpp"
#include "ir/core/arithmetic.hpp"

namespace onepass::detail::inline frontend::numpy {
namespace {

enum class Method : std::uint8_t {
  linear,
  lower,
  higher,
  midpoint,
  nearest,
  inverted_cdf,
  averaged_inverted_cdf,
  closest_observation,
  interpolated_inverted_cdf,
  hazen,
  weibull,
  median_unbiased,
  normal_unbiased,
};

Method method_of(std::string_view function, Word name) {
  return static_cast<Method>(
      choice_of(function, "method", name,
                {"linear", "lower", "higher", "midpoint", "nearest", "inverted_cdf",
                 "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf",
                 "hazen", "weibull", "median_unbiased", "normal_unbiased"}));
}

/// The rank of the quantile `q` among `n` elements. It may have a fraction, or be out of range.
Array<> rank_for(Method method, const Array<>& n, const Array<>& q) {
  const auto plotted = [&](double alpha, double beta) {
    return n * q + (alpha + q * (1 - alpha - beta)) - 1;
  };
  Array<> even = (n - 1) * q;
  switch (method) {
    case Method::linear: return even;
    case Method::lower: return floor(even);
    case Method::higher: return ceil(even);
    case Method::midpoint: return (floor(even) + ceil(even)) / 2;
    case Method::nearest: return rint(even);
    case Method::inverted_cdf: return ceil(n * q - 1);
    case Method::averaged_inverted_cdf: return (ceil(n * q - 1) + floor(n * q)) / 2;
    case Method::closest_observation: return rint(n * q) - 1;
    case Method::interpolated_inverted_cdf: return plotted(0, 1);
    case Method::hazen: return plotted(0.5, 0.5);
    case Method::weibull: return plotted(0, 0);
    case Method::median_unbiased: return plotted(1.0 / 3, 1.0 / 3);
    case Method::normal_unbiased: break;
  }
  return plotted(3.0 / 8, 3.0 / 8);
}

/// The value that lies the fraction `t` of the way from `a` up to `b`. Beside an infinity it is
/// that infinity, and it does not overflow.
Array<> between(const Array<>& a, const Array<>& b, const Array<>& t, bool is_median) {
  const Array<> usual =
      is_median ? (a + b) / 2 : where(t < 0.5, a + (b - a) * t, b - (b - a) * (1 - t));
  return where(t == 0 || a == b, a, where(isfinite(usual), usual, a * (1 - t) + b * t));
}

struct Quantiles {
  std::string_view function;
  bool skips_nan;
  Method method = Method::linear;
  bool is_median = false;

  /// The axes of `q` come first in the result.
  [[nodiscard]] Array<> of(const Array<>& x, const Array<>& q, const Axes& axis,
                           KeepDims keep) const {
    require_real(function, "x", x);
    const Shape own = x.shape();
    const AxisSet reduced = checked_axes(function, axis, own);
    const DType type = result_of(Gives::inexact, {x.dtype()});
    Shape shape = q.shape();
    for (const Int extent : reduced_shape(own, reduced, keep)) shape.push_back(extent);
    const Int length = element_count(select_axes(own, reduced));
    if (length == 0 && !skips_nan && !is_median) {
      raise<ShapeError>("{}: x has shape {}, with no elements along the axes to reduce", function,
                        to_string(own));
    }
    if (x.size() == 0 || q.size() == 0) return filled(x, type, shape, not_a_number);

    std::vector<Int> order;
    for (const bool is_last : {false, true}) {
      for (Int i = 0; i < rank_of(x); ++i) {
        if (includes(reduced, i) == is_last) order.push_back(i);
      }
    }
    const Array<> values = tag_of(x) != Tag::none ? inexact(x) : x;
    const Array<> rows = values.transpose(order).reshape({-1, length});
    return in_rows(rows, q.flatten()).astype(type).transpose().reshape(shape);
  }

  [[nodiscard]] Array<> in_rows(const Array<>& rows, const Array<>& q) const {
    const Array<> length = constant(rows.shape()[1], DType::float64);
    const Array<> missing = may_hold_nan(rows) ? Array<>(count_nonzero(isnan(rows), 1, keepdims))
                                               : constant(0, DType::int64);
    const Array<> n = skips_nan ? length - missing : length;
    // `fmax` turns the rank of a row without numbers, or of a bad `q`, into one that can be read.
    const Array<> rank = fmax(fmin(rank_for(method, n, q), n - 1), 0);
    const Array<> ranks = concatenate({floor(rank), ceil(rank)}, -1).astype(DType::int64);
    const Array<> found = order_statistics(rows, ranks).astype(DType::float64);
    const Array<> result =
        between(found(ellipsis, slice(0, q.size())), found(ellipsis, slice(q.size(), {})),
                rank - floor(rank), is_median);
    return skips_nan ? result : where(missing > 0, not_a_number, result);
  }
};

/// `q` runs from 0 to `whole`.
Array<> quantiles(std::string_view function, bool skips_nan, const Array<>& x, const Operand& q,
                  int whole, Word method, const Axes& axis, KeepDims keep) {
  if (!q) raise<TypeError>("{}: q is missing", function);
  require_real(function, "q", *q);
  const Method chosen = method_of(function, method);
  const std::string range = fmt::format("{}: q must be from 0 to {}", function, whole);
  if (const Scalar* number = q.number()) {
    const auto value = from_bits<double>(convert_bits(number->bits, number->type, DType::float64));
    if (!(value >= 0 && value <= whole)) raise<ValueError>("{}, and is {}", range, value);
  }
  const Array<> fractions = (*q).astype(DType::float64) / whole;
  const Array<> result = Quantiles{function, skips_nan, chosen}.of(x, fractions, axis, keep);
  return q.number() != nullptr ? result : provided(fractions >= 0 && fractions <= 1, range, result);
}

}  // namespace

Array<> median(const Array<>& x, const Axes& axis, KeepDims keep) {
  return Quantiles{"median", false, Method::linear, true}.of(x, *Operand(0.5), axis, keep);
}

Array<> nanmedian(const Array<>& x, const Axes& axis, KeepDims keep) {
  return Quantiles{"nanmedian", true, Method::linear, true}.of(x, *Operand(0.5), axis, keep);
}

Array<> quantile(const Array<>& x, const Operand& q, const Word& method, const Axes& axis,
                 KeepDims keep) {
  return quantiles("quantile", false, x, q, 1, method, axis, keep);
}

Array<> nanquantile(const Array<>& x, const Operand& q, const Word& method, const Axes& axis,
                    KeepDims keep) {
  return quantiles("nanquantile", true, x, q, 1, method, axis, keep);
}

Array<> percentile(const Array<>& x, const Operand& q, const Word& method, const Axes& axis,
                   KeepDims keep) {
  return quantiles("percentile", false, x, q, 100, method, axis, keep);
}

Array<> nanpercentile(const Array<>& x, const Operand& q, const Word& method, const Axes& axis,
                      KeepDims keep) {
  return quantiles("nanpercentile", true, x, q, 100, method, axis, keep);
}

}  // namespace onepass::detail::inline frontend::numpy
