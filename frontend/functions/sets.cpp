// `unique` and `nonzero`, whose shapes depend on the values. After a sort, each distinct value is a
// run of equal neighbours.
#include <onepass/eval.hpp>
#include <onepass/select.hpp>

#include "frontend/array/writes.hpp"
#include "frontend/functions/support.hpp"

namespace onepass::detail::inline frontend::numpy {
namespace {

/// Complex numbers go by their real parts first, and those with a NaN come last.
Array<> order_of(const Array<>& list) {
  if (!is_complex(list.dtype())) return argsort(list);
  Array<> order = argsort(imag(list));
  for (const Array<>& keys : {real(list), Array<>(isnan(list))})
    rebind(order, looked_up(order, argsort(looked_up(keys, order))));
  return order;
}

Array<> in_order(const Array<>& list) {
  return is_complex(list.dtype()) ? looked_up(list, order_of(list)) : Array<>(sort(list));
}

/// Whether each element of a sorted list starts a run.
Array<> run_starts(const Array<>& list, bool equal_nan) {
  if (list.size() == 0) return filled(list, DType::bool_, {0}, false);
  eval(list);
  const Array<> earlier = as_numbers(list)(slice(0, -1));
  const Array<> differs = earlier != as_numbers(list)(slice(1, {}));
  return pad(equal_nan && may_hold_nan(list) ? Array<>(differs && !isnan(earlier)) : differs,
             {1, 0}, {.value = true});
}

}  // namespace

Array<> unique(const Array<>& x, const bool& equal_nan) {
  const Array<> list = in_order(x.flatten());
  return compress(run_starts(list, equal_nan), list);
}

Array<> unique_values(const Array<>& x) { return unique(x, false); }

UniqueAll<void> find_unique(const Array<>& x, bool with_indices) {
  const TargetOf target({x});
  const Array<> order = with_indices ? order_of(x.flatten()) : Array<>();
  const Array<> list = with_indices ? looked_up(x.flatten(), order) : in_order(x.flatten());
  const Array<> is_start = run_starts(list, false);
  const Array<> starts = flatnonzero(is_start);
  UniqueAll<void> found{
      looked_up(list, starts), {}, {}, diff(starts, {.append = x.size()}).as<Int>()};
  if (!with_indices) return found;
  NodePtr inverse = handle_of(filled(x, DType::int64, {x.size()}, 0));
  if (x.size() > 0)
    scatter_at_offsets(inverse, Op::put, handle_of(order), handle_of(cumsum(is_start) - 1));
  rebind(found.indices, looked_up(order, starts).as<Int>());
  rebind(found.inverse_indices, Array<Int>(std::move(inverse)).reshape(x.shape()));
  return found;
}

std::vector<Array<Int>> coordinates_of_nonzero(const Array<>& x) {
  require_rank("nonzero", "x", x, 1);
  const Shape shape = x.shape();
  std::vector<Array<Int>> coordinates(shape.size());
  Array<Int> rest = flatnonzero(x);
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    const Array<Int> outer = rest / shape[axis];
    rebind(coordinates[axis], rest - outer * shape[axis]);
    rebind(rest, outer);
  }
  rebind(coordinates[0], rest);
  return coordinates;
}

}  // namespace onepass::detail::inline frontend::numpy
