// Differences, derivatives, integrals, convolutions and polynomials.
#include <onepass/products.hpp>

#include "frontend/functions/support.hpp"

namespace onepass::detail::inline frontend::numpy {
namespace {

/// Each element along the axis less the one before it.
Array<> steps_of(const Array<>& x, Int axis) {
  return along(x, axis, slice(1, {})) - along(x, axis, slice(0, -1));
}

/// The distances between coordinates. Integers are subtracted exactly, and keep the sign.
Array<> distances_of(const Array<>& coordinates, Int axis) {
  const bool is_plain_integer = !may_hold_nan(coordinates);
  return inexact(steps_of(is_plain_integer ? coordinates.astype(DType::int64) : coordinates, axis));
}

/// Central differences, and one-sided ones of the given order at both ends.
Array<> derivative(const Array<>& f, Int axis, const Operand& spacing, Int edge_order) {
  const Int length = f.shape()[axis];
  if (length <= edge_order) {
    raise<ShapeError>("gradient: f has {} elements along axis {}, and edge_order {} needs more",
                      length, axis, edge_order);
  }
  const Array<> given = spacing ? *spacing : *Operand(1);
  const bool is_even = rank_of(given) == 0;
  require_real("gradient", "spacing", given);
  if (!is_even && given.shape() != Shape{length}) {
    raise<ShapeError>("gradient: spacing has shape {}, and must be a number or {} coordinates",
                      to_string(given.shape()), length);
  }
  const DType real_type = part_of(f.dtype());
  const Array<> distances = (is_even ? given : distances_of(given, 0)).astype(real_type);
  // Both take `count` positions from `first` on.
  const auto y = [&](Int first, Int count) { return along(f, axis, slice(first, first + count)); };
  const auto h = [&](Int first, Int count) {
    return is_even
               ? distances
               : with_trailing_axes(distances(slice(first, first + count)), rank_of(f) - 1 - axis);
  };
  const auto slope = [&](Int first, Int count) {
    return (y(first + 1, count) - y(first, count)) / h(first, count);
  };
  // A parabola's slope changes by this, for each unit, from that between its first two points.
  const auto bend = [&](Int first, Int count) {
    return (slope(first + 1, count) - slope(first, count)) /
           (h(first, count) + h(first + 1, count));
  };

  const Int inner = length - 2;
  // Evenly spaced coordinates act as a step does, so a NaN does not reach its own derivative.
  const Array<> central = (y(2, inner) - y(0, inner)) / (2.0F * h(0, inner));
  const Array<> middle = is_even ? central
                                 : where(all(distances == distances(0)), central,
                                         slope(0, inner) + h(0, inner) * bend(0, inner));
  if (edge_order == 1) return concatenate({slope(0, 1), middle, slope(inner, 1)}, axis);
  return concatenate({slope(0, 1) - h(0, 1) * bend(0, 1), middle,
                      slope(inner, 1) + h(inner, 1) * bend(inner - 1, 1)},
                     axis);
}

/// The sums in which `kernel` has moved onto the start of `signal` by only `first` to `size - 1`
/// elements. What it does not overlap is masked, since 0 times an infinity would be NaN.
Array<> partial_overlaps(const Array<>& signal, const Array<>& kernel, Int first) {
  const Int size = kernel.size();
  if (first == size) return kernel(slice(0, 0));
  const Array<> windows = sliding_window(pad(signal(slice(0, size - 1)), {size - first, 0}), size);
  const Array<> overlaps = counting(size - first, 1) + counting(size) >= size - first;
  const Array<> products = windows * kernel;
  return sum(where(overlaps, products, constant(0, products.dtype())), 1).astype(signal.dtype());
}

/// `convolve`. For an even kernel, `leans_late` picks the later of the two middles.
Array<> convolution(std::string_view function, const Array<>& a, const Array<>& v, Word mode,
                    bool leans_late) {
  for (const auto& [name, x] : {std::pair{"a", a}, {"v", v}}) {
    require_rank(function, name, x, 0, 1);
    if (x.size() == 0) raise<ShapeError>("{}: {} is empty", function, name);
  }
  const DType type = common_of(a, v);
  const Array<> signal = (a.size() >= v.size() ? a : v).astype(type).flatten();
  const Array<> kernel = (a.size() >= v.size() ? v : a).astype(type).flatten();
  const Int size = kernel.size();
  // How many of the partial overlaps are left out at the start.
  const std::array<Int, 3> dropped{0, (size - (leans_late ? 0 : 1)) / 2, size - 1};
  const std::size_t choice = choice_of(function, "mode", mode, {"full", "same", "valid"});
  const Int early = dropped[choice];
  const Int late = mode == "same" ? size - 1 - early : early;
  Array<> whole = matmul(sliding_window(signal, size), flip(kernel));
  if (early + late == 2 * (size - 1)) return whole;
  return concatenate({partial_overlaps(signal, flip(kernel), early + 1), whole,
                      flip(partial_overlaps(flip(signal), kernel, late + 1))});
}

}  // namespace

Array<> diff(const Array<>& x, const Int& n, const Int& axis, const Operand& prepend,
             const Operand& append) {
  if (n == 0) return x;
  if (n < 0) raise<ValueError>("diff: n is {}, and must not be negative", n);
  const Int own = axis_of("diff", axis, x);
  Shape one = x.shape();
  one[own] = 1;
  std::vector<Array<>> parts;
  for (const Operand& part : {prepend, Operand(x), append}) {
    if (!part) continue;
    const Array<> values = fitted_to("diff", part, x);
    parts.push_back(rank_of(values) == 0 ? broadcast_to(values, one) : values);
    Shape across = parts.back().shape();
    if (across.size() == one.size()) across[own] = 1;
    if (across != one) {
      raise<ShapeError>("diff: shape {} does not join that of x, {}, along axis {}",
                        to_string(values.shape()), to_string(x.shape()), own);
    }
  }
  Array<> result = parts.size() > 1 ? concatenate(parts, own) : x;
  if (n >= result.shape()[own])
    return in_type(steps_of(along(result, own, slice(0, 0)), own), x.dtype());
  for (Int order = 0; order < n; ++order) rebind(result, in_type(steps_of(result, own), x.dtype()));
  return result;
}

Array<> gradient(const Array<>& f, const Operand& spacing, const Axes& axis,
                 const Int& edge_order) {
  require_rank("gradient", "f", f, 1);
  if (edge_order != 1 && edge_order != 2)
    raise<ValueError>("gradient: edge_order is {}, and must be 1 or 2", edge_order);
  if (checked_axes("gradient", axis, f.shape()) == 0) throw ValueError("gradient: axis is empty");
  const Int count = axis.list ? std::ssize(*axis.list) : rank_of(f);
  if (count > 1 && spacing && rank_of(*spacing) > 0)
    throw ValueError("gradient: spacing holds the coordinates along one axis; name it with axis");
  std::vector<Array<>> derivatives;
  derivatives.reserve(count);
  for (Int i = 0; i < count; ++i) {
    derivatives.push_back(derivative(
        inexact(f), axis.list ? axis_of("gradient", (*axis.list)[i], f) : i, spacing, edge_order));
  }
  return count == 1 ? derivatives[0] : stack(derivatives);
}

Array<> trapezoid(const Array<>& y, const Operand& x, const double& dx, const Int& axis) {
  const Int own = axis_of("trapezoid", axis, y);
  const Array<> values = inexact(y);
  const Array<> pairs = along(values, own, slice(1, {})) + along(values, own, slice(0, -1));
  if (!x) return (sum(pairs, own) * (dx / 2)).astype(values.dtype());
  require_rank("trapezoid", "x", *x, 1);
  const Array<> coordinates = rank_of(*x) == 1 ? with_trailing_axes(*x, rank_of(y) - 1 - own) : *x;
  const Int from_end = own - rank_of(y);
  const Array<> widths =
      beside(values.dtype(), "trapezoid", "x",
             distances_of(coordinates, axis_of("trapezoid", from_end, coordinates)));
  if (coordinates.shape()[rank_of(coordinates) + from_end] != y.shape()[own] ||
      !broadcast(widths.shape(), pairs.shape())) {
    raise<ShapeError>("trapezoid: x has shape {}, which does not fit axis {} of y, of shape {}",
                      to_string((*x).shape()), own, to_string(y.shape()));
  }
  return (sum(widths * pairs, from_end) / 2.0F).astype(values.dtype());
}

Array<> convolve(const Array<>& a, const Array<>& v, const Word& mode) {
  return convolution("convolve", a, v, mode, false);
}

Array<> correlate(const Array<>& a, const Array<>& v, const Word& mode) {
  return convolution("correlate", a, flip(is_complex(v.dtype()) ? conj(v) : v), mode,
                     v.size() > a.size());
}

Array<> polyval(const Array<>& p, const Array<>& x) {
  require_rank("polyval", "p", p, 1);
  const DType type = common_of(p, x);
  const Shape shape = p.shape();
  if (shape[0] > 0) broadcast_of("polyval", select_axes(shape, ~AxisSet{1}), x.shape());
  const Array<> coefficients = p.astype(type);
  const Array<> at = x.astype(type);
  Array<> result = zeros_like(at);
  for (Int i = 0; i < shape[0]; ++i) rebind(result, (result * at + coefficients(i)).astype(type));
  return result;
}

}  // namespace onepass::detail::inline frontend::numpy
