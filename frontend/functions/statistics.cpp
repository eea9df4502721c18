// Reductions and scans that are written with the basic ones.
#include <onepass/products.hpp>

#include "frontend/array/reduce.hpp"
#include "frontend/functions/support.hpp"

namespace onepass::detail::inline frontend::numpy {
namespace {

Array<> with_nan_as(Scalar number, const Array<>& x) {
  if (!may_hold_nan(x)) return x;
  return where(isnan(x), constant(number, x.dtype()), as_numbers(x));
}

void require_elements(std::string_view function, const Array<>& x, const Axes& axis) {
  if (element_count(select_axes(x.shape(), checked_axes(function, axis, x.shape()))) > 0) return;
  raise<ShapeError>("{}: x has shape {}, with no elements along the axes to reduce", function,
                    to_string(x.shape()));
}

Array<> nan_position(Fold fold, const Array<>& x, const Axes& axis, KeepDims keep) {
  const std::string function = fmt::format("nan{}", name_of(fold));
  require_real(function, "x", x);
  require_elements(function, x, axis);
  if (!may_hold_nan(x)) return make_reduction(fold, x, axis, keep);
  const Array<> values =
      is_integral(x.dtype()) ? x : with_nan_as(fold == Fold::argmin ? infinity : -infinity, x);
  const Array<> position = make_reduction(fold, values, axis, keep);
  return provided(!all(isnan(x), axis), function + ": x has only NaN along the axis", position);
}

Array<> scanned(Fold fold, std::string_view function, const Array<>& x, const MaybeInt& axis,
                bool include_initial) {
  if (!axis && rank_of(x) > 1)
    raise<ValueError>("{}: x has shape {}, so axis is needed", function, to_string(x.shape()));
  const Array<> list = rank_of(x) > 0 ? x : x.flatten();
  const Int own = axis_of(function, axis.value_or(0), list);
  Array<> result = make_scan(fold, list, own);
  if (!include_initial) return result;
  std::vector<std::pair<int, int>> widths(rank_of(result));
  widths[own].first = 1;
  return pad(result, widths, {.value = fold == Fold::prod});
}

/// The weights of `average`, with an axis for each of the array's.
Array<> spread_weights(const Array<>& weights, const Shape& shape, const Axes& axis) {
  if (weights.shape() == shape) return weights;
  Shape named;
  Layout layout{shape, Sizes::zeros(shape.size())};
  for (const Int each : axis.list.value_or(Shape{}))
    named.push_back(shape[checked_axis("average", each, shape)]);
  if (!axis.list || weights.shape() != named) {
    raise<ShapeError>(
        "average: weights has shape {}, and must have that of x, {}, or that of the axes given",
        to_string(weights.shape()), to_string(shape));
  }
  for (std::size_t i = 0; i < named.size(); ++i)
    layout.strides[checked_axis("average", (*axis.list)[i], shape)] = row_major_strides(named)[i];
  return viewed(weights, layout);
}

/// A matrix with a row for each variable.
Array<> variables_of(std::string_view function, std::string_view argument, const Array<>& x,
                     bool rowvar, DType type) {
  require_rank(function, argument, x, 0, 2);
  const Array<> values = beside(type, function, argument, x).astype(type);
  if (rank_of(x) < 2) return values.reshape({1, x.size()});
  return rowvar ? values : values.transpose();
}

Array<> observation_weights(std::string_view argument, const Operand& given, Int count) {
  const Array<> weights = *given;
  require_real("cov", argument, weights);
  if (weights.shape() != Shape{count}) {
    raise<ShapeError>("cov: {} has shape {}, but there are {} observations", argument,
                      to_string(weights.shape()), count);
  }
  const Array<> values = weights.astype(DType::float64);
  return argument == "fweights"
             ? provided(values >= 0 && values == rint(values),
                        "cov: fweights must be whole numbers, and not negative", values)
             : provided(!(values < 0), "cov: aweights must not be negative", values);
}

Array<> covariances(std::string_view function, const Array<>& m, const Operand& y, bool rowvar,
                    Int ddof, const Operand& fweights, const Operand& aweights) {
  const DType type = result_of(Gives::precise, {m.dtype()});
  Array<> x = variables_of(function, function == "cov" ? "m" : "x", m, rowvar, type);
  const Int count = x.shape()[1];
  if (y) {
    const Array<> more = variables_of(function, "y", *y, rowvar, type);
    if (more.shape()[1] != count) {
      raise<ShapeError>("{}: y has {} observations, but the first array has {}", function,
                        more.shape()[1], count);
    }
    rebind(x, concatenate({x, more}));
  }
  const auto product = [&](const Array<>& a, const Array<>& b, const Array<>& freedom) {
    return matmul(a, (is_complex(type) ? conj(b) : b).transpose()) * (1 / maximum(freedom, 0));
  };
  if (!fweights && !aweights) {
    const Array<> centred = x - mean(x, 1, keepdims);
    return product(centred, centred, constant(count, DType::float64) - ddof);
  }
  const Array<> one = constant(1, DType::float64);
  const Array<> importance = aweights ? observation_weights("aweights", aweights, count) : one;
  const Array<> weights =
      importance * (fweights ? observation_weights("fweights", fweights, count) : one);
  const Array<> total = sum(weights);
  const Array<> centred = x - sum(x * weights, 1, keepdims) / total;
  return provided(
      total != 0, "cov: the weights add up to 0",
      product(centred * weights, centred, total - ddof * sum(weights * importance) / total));
}

}  // namespace

Array<> ptp(const Array<>& x, const Axes& axis, KeepDims keep) {
  require_real("ptp", "x", x);
  if (x.dtype() == DType::bool_) throw TypeError("ptp: x is bool; convert with astype first");
  require_elements("ptp", x, axis);
  return in_type(max(x, axis, keep) - min(x, axis, keep), x.dtype());
}

Array<> average(const Array<>& x, const Operand& weights, const Axes& axis, KeepDims keep) {
  checked_axes("average", axis, x.shape());
  if (!weights) return mean(x, axis, keep);
  const Array<> values = inexact(x);
  const Array<> spread =
      spread_weights(beside(values.dtype(), "average", "weights", *weights), x.shape(), axis);
  const Array<> total = sum(spread, axis, keep);
  return provided(total != 0, "average: the weights add up to 0",
                  (sum(values * spread, axis, keep) / total).astype(values.dtype()));
}

Array<> nanprod(const Array<>& x, const Axes& axis, KeepDims keep) {
  checked_axes("nanprod", axis, x.shape());
  return prod(with_nan_as(1, x), axis, keep);
}

Array<> nanvar(const Array<>& x, const Int& ddof, const Axes& axis, KeepDims keep) {
  checked_axes("nanvar", axis, x.shape());
  if (!may_hold_nan(x)) return var(x, axis, keep, {.ddof = ddof});
  // In double, since the mean's own rounding would show in values that lie close together.
  const Array<> values = x.astype(result_of(Gives::precise, {x.dtype()}));
  const Array<> deviation = values - nanmean(values, axis, keepdims);
  const Array<> squares = is_complex(x.dtype()) ? norm(deviation) : square(deviation);
  const Array<> freedom = count_nonzero(!isnan(values), axis, keep) - ddof;
  const Array<> total = sum(where(isnan(values), 0, squares), axis, keep);
  return where(freedom > 0, total / freedom, not_a_number)
      .astype(result_of(Gives::magnitude, {x.dtype()}));
}

Array<> nanstd(const Array<>& x, const Int& ddof, const Axes& axis, KeepDims keep) {
  checked_axes("nanstd", axis, x.shape());
  const DType wide = may_hold_nan(x) ? result_of(Gives::precise, {x.dtype()}) : x.dtype();
  return sqrt(nanvar(x.astype(wide), ddof, axis, keep))
      .astype(result_of(Gives::magnitude, {x.dtype()}));
}

Array<> nanargmin(const Array<>& x, const Axes& axis, KeepDims keep) {
  return nan_position(Fold::argmin, x, axis, keep);
}

Array<> nanargmax(const Array<>& x, const Axes& axis, KeepDims keep) {
  return nan_position(Fold::argmax, x, axis, keep);
}

Array<> cov(const Array<>& m, const Operand& y, const bool& rowvar, const bool& bias,
            const MaybeInt& ddof, const Operand& fweights, const Operand& aweights) {
  return squeeze(covariances("cov", m, y, rowvar, ddof.value_or(bias ? 0 : 1), fweights, aweights));
}

Array<> corrcoef(const Array<>& x, const Operand& y, const bool& rowvar) {
  const Array<> products = covariances("corrcoef", x, y, rowvar, 1, {}, {});
  const Array<> spreads = sqrt(real(diagonal(products)));
  const Array<> r = squeeze(products / with_trailing_axes(spreads, 1) / spreads);
  // Rounding may lead just beyond 1.
  if (!is_complex(r.dtype())) return clip(r, -1, 1);
  return make_complex(clip(real(r), -1, 1), clip(imag(r), -1, 1));
}

Array<> cummin(const Array<>& x, const MaybeInt& axis) {
  require_real("cummin", "x", x);
  return make_scan(Fold::min, x, axis);
}

Array<> cummax(const Array<>& x, const MaybeInt& axis) {
  require_real("cummax", "x", x);
  return make_scan(Fold::max, x, axis);
}

Array<> nancumsum(const Array<>& x, const MaybeInt& axis) {
  if (axis) axis_of("nancumsum", *axis, x);
  return cumsum(with_nan_as(0, x), axis);
}

Array<> nancumprod(const Array<>& x, const MaybeInt& axis) {
  if (axis) axis_of("nancumprod", *axis, x);
  return cumprod(with_nan_as(1, x), axis);
}

Array<> cumulative_sum(const Array<>& x, const MaybeInt& axis, const bool& include_initial) {
  return scanned(Fold::sum, "cumulative_sum", x, axis, include_initial);
}

Array<> cumulative_prod(const Array<>& x, const MaybeInt& axis, const bool& include_initial) {
  return scanned(Fold::prod, "cumulative_prod", x, axis, include_initial);
}

}  // namespace onepass::detail::inline frontend::numpy
