// Functions that rearrange or repeat elements, or give a new array of the same shape.
#include <algorithm>
#include <numeric>
#include <onepass/eval.hpp>

#include "frontend/array/numbers.hpp"
#include "frontend/array/reduce.hpp"
#include "frontend/array/writes.hpp"
#include "frontend/functions/support.hpp"
#include "ir/core/arithmetic.hpp"

namespace onepass::detail::inline frontend::numpy {
namespace {

Int repeated_extent(std::string_view function, Int extent, Int times) {
  Int product = 0;
  if (__builtin_mul_overflow(extent, times, &product))
    raise<LimitError>("{}: {} copies of {} elements are too many", function, times, extent);
  return product;
}

/// Repeats each axis so many times: as a whole, or else element by element.
Array<> repeated(std::string_view function, const Array<>& x, const Shape& times, bool as_whole) {
  const Layout own = row_major(x.shape());
  Shape shape;
  Layout layout;
  const auto add = [&](Size extent, Size stride) {
    if (extent == 1) return;
    layout.shape.push_back(extent);
    layout.strides.push_back(stride);
  };
  for (std::size_t axis = 0; axis < times.size(); ++axis) {
    shape.push_back(repeated_extent(function, own.shape[axis].fixed(), times[axis]));
    add(as_whole ? times[axis] : 1, 0);
    add(own.shape[axis], own.strides[axis]);
    add(as_whole ? 1 : times[axis], 0);
  }
  check_shape(function, shape, x.dtype());
  return viewed(x, layout).reshape(shape);
}

/// Element `i` of the result belongs to the run that has as many ends at or before `i`.
Array<> repeated_unevenly(const Array<>& x, const Array<>& counts, Int axis) {
  const Array<> ends = cumsum(counts.astype<Int>());
  const Array<> estimate = sum(counts.astype<double>());
  const Array<> least = min(counts.astype<double>());
  eval(ends, estimate, least);
  if (least.item<double>() < 0)
    raise<ValueError>("repeat: repeats holds {}, and must not be negative", least.item<double>());
  if (estimate.item<double>() >= 0x1p53)
    raise<LimitError>("repeat: {} elements are over the limit of 2^53", estimate.item<double>());
  const Int total = ends.item<Int>(-1);
  NodePtr ends_at = handle_of(filled(ends, DType::int64, {total + 1}, 0));
  scatter_at_offsets(ends_at, Op::add_at, handle_of(ends), scalar_node(Int{1}));
  return {make_lookup(x, cumsum(Array<>(std::move(ends_at))(slice(0, total))), axis), tag_of(x)};
}

}  // namespace

Array<> zeros_like(const Array<>& x) { return filled(x, x.dtype(), x.shape(), 0); }
Array<> empty_like(const Array<>& x) { return zeros_like(x); }
Array<> ones_like(const Array<>& x) { return filled(x, x.dtype(), x.shape(), 1); }

Array<> full_like(const Array<>& x, const Operand& fill_value) {
  if (!fill_value) throw TypeError("full_like: fill_value is missing");
  if (broadcast((*fill_value).shape(), x.shape()) != x.shape()) {
    raise<ShapeError>("full_like: fill_value has shape {}, which does not broadcast to {}",
                      to_string((*fill_value).shape()), to_string(x.shape()));
  }
  const Scalar* number = fill_value.number();
  if (number == nullptr || is_complex(number->type))
    return broadcast_to(fitted_to("full_like", fill_value, x).to(x.target()), x.shape());
  check_number("full_like", *number, x.dtype());
  return filled(x, x.dtype(), x.shape(), *number);
}

Array<> reshape(const Array<>& x, const Shape& shape) { return x.reshape(shape); }
Array<> ravel(const Array<>& x) { return x.flatten(); }

Array<> permute_dims(const Array<>& x, const Axes& axes) {
  if (std::popcount(checked_axes("permute_dims", axes, x.shape())) != rank_of(x)) {
    raise<ShapeError>("permute_dims: axes must name each axis of an array of shape {}",
                      to_string(x.shape()));
  }
  return x.transpose(axes);
}

Array<> squeeze(const Array<>& x, const Axes& axis) {
  const Shape shape = x.shape();
  const AxisSet named = checked_axes("squeeze", axis, shape);
  AxisSet kept = 0;
  for (std::size_t i = 0; i < shape.size(); ++i) kept |= AxisSet{shape[i] != 1} << i;
  if (axis.list && (named & kept) != 0) {
    raise<ShapeError>("squeeze: axis {} of an array of shape {} is not of length 1",
                      std::countr_zero(named & kept), to_string(shape));
  }
  return x.reshape(select_axes(shape, ~named | kept));
}

Array<> expand_dims(const Array<>& x, const Axes& axis) {
  if (!axis.list) throw ValueError("expand_dims: axis is missing");
  const Shape own = x.shape();
  Shape shape = with_trailing_axes(x, std::ssize(*axis.list)).shape();
  const AxisSet added = checked_axes("expand_dims", axis, shape);
  const Int* next = own.begin();
  for (std::size_t i = 0; i < shape.size(); ++i) shape[i] = includes(added, i) ? 1 : *next++;
  return x.reshape(shape);
}

Array<> moveaxis(const Array<>& x, const Axes& source, const Axes& destination) {
  if (!source.list || !destination.list || source.list->size() != destination.list->size())
    throw ValueError("moveaxis: source and destination must name equally many axes");
  const AxisSet moved = checked_axes("moveaxis", source, x.shape());
  const AxisSet taken = checked_axes("moveaxis", destination, x.shape());
  std::vector<Int> order(rank_of(x));
  for (std::size_t i = 0; i < source.list->size(); ++i)
    order[axis_of("moveaxis", (*destination.list)[i], x)] = (*source.list)[i];
  for (Int place = 0, next = 0; place < rank_of(x); ++place) {
    if (includes(taken, place)) continue;
    while (includes(moved, next)) ++next;
    order[place] = next++;
  }
  return x.transpose(order);
}

Array<> swapaxes(const Array<>& x, const Int& axis1, const Int& axis2) {
  std::vector<Int> order(rank_of(x));
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[axis_of("swapaxes", axis1, x)], order[axis_of("swapaxes", axis2, x)]);
  return x.transpose(order);
}

Array<> matrix_transpose(const Array<>& x) {
  require_rank("matrix_transpose", "x", x, 2);
  return swapaxes(x, -2, -1);
}

Array<> flip(const Array<>& x, const Axes& axis) {
  const AxisSet flipped = checked_axes("flip", axis, x.shape());
  std::vector<Index> indices;
  indices.reserve(rank_of(x));
  for (Int i = 0; i < rank_of(x); ++i)
    indices.emplace_back(slice({}, {}, includes(flipped, i) ? -1 : 1));
  return x(indices);
}

Array<> tile(const Array<>& x, const Shape& reps) {
  if (std::ranges::any_of(reps, [](Int times) { return times < 0; }))
    raise<ValueError>("tile: reps is {}, and must not be negative", to_string(reps));
  const auto with_leading_ones = [&](const Shape& extents) {
    std::vector<Int> all(std::max(rank_of(x), std::ssize(reps)) - extents.size(), 1);
    all.insert(all.end(), extents.begin(), extents.end());
    return Shape(all);
  };
  return repeated("tile", x.reshape(with_leading_ones(x.shape())), with_leading_ones(reps), true);
}

Array<> repeat(const Array<>& x, const Operand& repeats, const MaybeInt& axis) {
  if (!repeats) throw TypeError("repeat: repeats is missing");
  Array<> values = axis && rank_of(x) > 0 ? x : x.flatten();
  const Int along_axis = axis_of("repeat", axis.value_or(0), values);
  const Int extent = values.shape()[along_axis];
  const Array<> counts = untagged(*repeats);
  if (counts.dtype() != DType::bool_) require_integers("repeat", "repeats", counts);
  require_rank("repeat", "repeats", counts, 0, 1);
  if (counts.size() != 1 && counts.size() != extent) {
    raise<ShapeError>("repeat: repeats has {} elements, but the axis has {}", counts.size(),
                      extent);
  }
  if (counts.size() == 0) return values;
  if (counts.size() > 1) return repeated_unevenly(values, counts, along_axis);

  Shape times = std::vector<Int>(rank_of(values), 1);
  const Scalar* number = repeats.number();
  times[along_axis] = number != nullptr
                          ? from_bits<Int>(convert_bits(number->bits, number->type, DType::int64))
                          : counts.astype<Int>().item();
  if (times[along_axis] < 0)
    raise<ValueError>("repeat: repeats is {}, and must not be negative", times[along_axis]);
  return repeated("repeat", values, times, false);
}

Array<> take_along_axis(const Array<>& x, const Array<>& indices, const MaybeInt& axis) {
  const Array<> table = axis ? x : x.flatten();
  const Int along_axis = axis_of("take_along_axis", axis.value_or(0), table);
  require_integers("take_along_axis", "indices", indices);
  require_rank("take_along_axis", "indices", indices, rank_of(table), rank_of(table));
  Shape others = table.shape();
  const Int extent = std::exchange(others[along_axis], 1);
  const Shape shape = broadcast_of("take_along_axis", others, indices.shape());
  if (element_count(shape) == 0) return with_tag(filled(x, x.dtype(), shape, 0), tag_of(x));
  if (extent == 0)
    raise<IndexError>("take_along_axis: no index fits axis {}, which is empty", along_axis);
  return looked_up_along(
      table, checked_positions(indices, extent, payload::Caller::take_along_axis), along_axis);
}

}  // namespace onepass::detail::inline frontend::numpy
