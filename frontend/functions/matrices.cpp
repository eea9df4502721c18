// Triangles, diagonals, and the products and lengths of vectors.
#include <algorithm>
#include <cmath>

#include "frontend/functions/support.hpp"

namespace onepass::detail::inline frontend::numpy {
namespace {

/// The diagonal that each element of a matrix lies on.
Array<> diagonal_numbers(Int rows, Int columns) { return counting(columns) - counting(rows, 1); }

Array<> triangle(std::string_view function, const Array<>& x, Int k, bool is_lower) {
  require_rank(function, "x", x, 1);
  const Shape shape = x.shape();
  const Array<> numbers =
      diagonal_numbers(shape[std::max<Int>(rank_of(x) - 2, 0)], shape[rank_of(x) - 1]);
  return where(is_lower ? numbers <= k : numbers >= k, x, constant(0, x.dtype()));
}

Array<> diagonals(std::string_view function, const Array<>& x, Int offset, Int axis1, Int axis2) {
  require_rank(function, "x", x, 2);
  const Int down = axis_of(function, axis1, x);
  const Int across = axis_of(function, axis2, x);
  if (down == across) raise<ShapeError>("{}: axis1 and axis2 are both axis {}", function, down);
  const Shape shape = x.shape();
  const Shape strides = row_major_strides(shape);
  const Int row = -std::clamp<Int>(offset, -shape[down], 0);
  const Int column = std::clamp<Int>(offset, 0, shape[across]);
  Layout layout = select_axes(row_major(shape), ~(AxisSet{1} << down | AxisSet{1} << across));
  layout.offset = row * strides[down] + column * strides[across];
  layout.shape.push_back(std::min(shape[down] - row, shape[across] - column));
  layout.strides.push_back(strides[down] + strides[across]);
  return viewed(x, layout);
}

}  // namespace

Array<> identity_matrix(DType type, Int rows, Int columns, Int k) {
  check_shape("eye", {rows, columns}, type);
  return (diagonal_numbers(rows, columns) == k).astype(type);
}

Array<> tril(const Array<>& x, const Int& k) { return triangle("tril", x, k, true); }
Array<> triu(const Array<>& x, const Int& k) { return triangle("triu", x, k, false); }

Array<> diag(const Array<>& x, const Int& k) {
  require_rank("diag", "x", x, 1, 2);
  if (rank_of(x) == 2) return diagonal(x, k, 0, 1);
  if (k < -INT32_MAX || k > INT32_MAX) raise<LimitError>("diag: k is {}, which is too large", k);
  const Array<> padded = pad(x, {0, std::abs(k)});
  return where(diagonal_numbers(padded.size(), padded.size()) == k,
               with_trailing_axes(padded, k >= 0 ? 1 : 0), constant(0, x.dtype()));
}

Array<> diagonal(const Array<>& x, const Int& offset, const Int& axis1, const Int& axis2) {
  return diagonals("diagonal", x, offset, axis1, axis2);
}

Array<> trace(const Array<>& x, const Int& offset, const Int& axis1, const Int& axis2) {
  return sum(diagonals("trace", x, offset, axis1, axis2), -1);
}

Array<> cross(const Array<>& a, const Array<>& b, const Int& axis) {
  const DType type = common_of(a, b);
  if (type == DType::bool_) throw TypeError("cross: a and b are bool; convert with astype first");
  const auto components = [&](std::string_view name, const Array<>& x) {
    const Int own = axis_of("cross", axis, x);
    if (x.shape()[own] != 3) {
      raise<ShapeError>("cross: {} has shape {}, and must have 3 elements along axis {}", name,
                        to_string(x.shape()), own);
    }
    const Array<> converted = x.astype(type);
    return std::array{along(converted, own, 0), along(converted, own, 1), along(converted, own, 2)};
  };
  const std::array u = components("a", a);
  const std::array v = components("b", b);
  broadcast_of("cross", u[0].shape(), v[0].shape());
  const auto term = [&](int i, int j) { return (u[i] * v[j] - u[j] * v[i]).astype(type); };
  return stack({term(1, 2), term(2, 0), term(0, 1)}, axis);
}

Array<> vector_norm(const Array<>& x, const double& ord, const Axes& axis, KeepDims keep) {
  const Array<> values = inexact(x);
  const DType type = part_of(values.dtype());
  const bool is_empty =
      element_count(select_axes(x.shape(), checked_axes("vector_norm", axis, x.shape()))) == 0;
  if (ord == 0) return count_nonzero(values, axis, keep).astype(type);
  if (ord == 1 || (is_empty && ord > 0)) return sum(abs(values), axis, keep);
  if (is_empty && std::isinf(ord))
    throw ShapeError("vector_norm: ord is -inf, but x has no elements along the axes to reduce");
  if (std::isinf(ord)) return ord > 0 ? max(abs(values), axis, keep) : min(abs(values), axis, keep);
  if (ord == 2) return sqrt(sum(is_complex(x.dtype()) ? norm(values) : square(values), axis, keep));
  return pow(sum(pow(abs(values), ord), axis, keep), 1 / ord).astype(type);
}

}  // namespace onepass::detail::inline frontend::numpy
