// Scans and rolling windows.
#include <onepass/math.hpp>

#include "frontend/array/indexing.hpp"
#include "frontend/array/reduce.hpp"
#include "frontend/array/tags.hpp"

namespace onepass::detail::inline frontend {

Array<> make_scan(Fold fold, const ArrayBase& array, std::optional<std::int64_t> axis) {
  if (tag_of(array) != Tag::none) {
    return fold_tagged(fold, array, false, [&](Fold each, const Array<>& plain) {
      return make_scan(each, plain, axis);
    });
  }
  const std::string operation = fmt::format("cum{}", name_of(fold));
  const NodePtr values =
      axis ? handle_of(array) : view_node(handle_of(array), row_major({array.size()}));
  const std::size_t along = checked_axis(operation, axis.value_or(0), node_of(values).shape);
  const Shape& shape = values->shape;
  const DType type = result_of(fold, values->type);
  check_shape(operation, shape, type);
  if (shape[along] == 1) return Array<>(cast_node(values, type, values->target));
  return Array<>(
      fold_node({Op::scan, fold, type, shape, AxisSet{1} << along, shape[along]}, values));
}

Array<> make_rolling(Fold fold, const ArrayBase& array, std::int64_t window, std::int64_t axis,
                     Spread spread) {
  if (tag_of(array) != Tag::none) {
    return fold_tagged(fold, array, false, [&](Fold each, const Array<>& plain) {
      return make_rolling(each, plain, window, axis, spread);
    });
  }
  const std::string operation = fmt::format("rolling_{}", name_of(fold));
  check_type(operation, fold, array.dtype());
  const Layout windows = window_layout(operation, array.shape(), window, axis);
  const DType type = result_of(fold, array.dtype());
  if (fold == Fold::stddev && is_complex(array.dtype())) {
    const auto of = [&](const Array<>& part) {
      return make_rolling(fold, part.astype(DType::float64), window, axis, spread);
    };
    const Array<> values(handle_of(array));
    return hypot(of(real(values)), of(imag(values))).astype(type);
  }

  const Shape shape = select_axes(windows.shape, all_axes(windows.shape) >> 1U);
  check_shape(operation, shape, type);
  // Up to this length, reducing each window directly is faster than the two scans, and fuses into
  // other work.
  constexpr std::int64_t short_window = 16;
  if (window <= short_window) {
    check_shape(operation, windows.shape, array.dtype());
    return Array<>(
        fold_node({Op::reduce, fold, type, shape, AxisSet{1} << shape.size(), window, spread.ddof},
                  view_node(handle_of(array), windows)));
  }
  const AxisSet along = AxisSet{1} << checked_axis(operation, axis, shape);
  return Array<>(
      fold_node({Op::rolling, fold, type, shape, along, window, spread.ddof}, handle_of(array)));
}

}  // namespace onepass::detail::inline frontend
