#include "plain_writes.hpp"

#include <algorithm>
#include <onepass/arrange.hpp>

#include "plain_number.hpp"

namespace onepass::fuzz {
namespace {

using test::Twin;

std::int64_t wrapped(std::int64_t i, std::int64_t period) { return (i % period + period) % period; }

/// The element that a pad shows at `i`, or `extent` for its constant.
std::int64_t source_of(PadMode mode, std::int64_t i, std::int64_t extent) {
  if (mode == PadMode::constant) return 0 <= i && i < extent ? i : extent;
  if (mode == PadMode::wrap) return wrapped(i, extent);
  if (mode == PadMode::edge || extent == 1) return std::clamp<std::int64_t>(i, 0, extent - 1);
  const std::int64_t repeats_edge = mode == PadMode::symmetric ? 1 : 0;
  const std::int64_t period = 2 * (extent - 1 + repeats_edge);
  return std::min(wrapped(i, period), period - repeats_edge - wrapped(i, period));
}

/// The elements from `first` to before `end` along the axis, which may lie outside.
Twin extended(Twin x, int axis, std::int64_t first, std::int64_t end, PadMode mode, Exact value) {
  const std::int64_t extent = x.shape[axis];
  std::int64_t stride = 1;
  for (int later = axis + 1; later < x.rank(); ++later) stride *= x.shape[later];
  Values values;
  for (std::int64_t line = 0; line < std::ssize(x.values); line += extent * stride) {
    for (std::int64_t i = first; i < end; ++i) {
      const std::int64_t source = source_of(mode, i, extent);
      for (std::int64_t j = 0; j < stride; ++j)
        values.push_back(source == extent ? value : x.values[line + source * stride + j]);
    }
  }
  x.shape[axis] = end - first;
  x.values = values;
  return x;
}

void require_integers(const Array<>& array) {
  if (!detail::is_integral(array.dtype()) || array.dtype() == DType::bool_)
    throw Invalid("an index is no integer");
}

}  // namespace

Exact position_of(const Array<>& array) {
  require_integers(array);
  if (!array.shape().empty()) throw Invalid("a position has axes");
  return test::values_of(array)[0];
}

bool has_good_indices(const Step& step, const std::vector<Array<>>& arrays) {
  const Shape shape = arrays[0].shape();
  const auto extent_of = [&](std::size_t axis) {
    return axis < shape.size() ? shape[axis] : throw Invalid("there is no such axis");
  };
  const auto fits = [](Exact index, Exact extent) { return -extent <= index && index < extent; };
  if (step.is_scatter()) {
    require_integers(arrays[2]);
    const std::int64_t extent = step.axis < 0 ? arrays[0].size() : extent_of(step.axis);
    return std::ranges::all_of(test::values_of(arrays[2]),
                               [&](Exact i) { return fits(i, extent); });
  }
  bool is_good = true;
  std::size_t axis = 0;
  std::size_t next = step.first_position();
  for (const test::Pick& pick : step.picks) {
    if (next < arrays.size() && std::holds_alternative<std::int64_t>(pick))
      is_good &= fits(position_of(arrays[next++]), extent_of(axis));
    if (!std::holds_alternative<detail::NewAxis>(pick)) ++axis;
  }
  return is_good;
}

test::Picks plain_picks(const Step& step, const std::vector<Twin>& in) {
  test::Picks picks = step.picks;
  std::size_t next = step.first_position();
  for (test::Pick& pick : picks) {
    if (next < in.size() && std::holds_alternative<std::int64_t>(pick))
      pick = static_cast<std::int64_t>(in[next++].values[0]);
  }
  return picks;
}

Twin plain_moved(const Step& step, const Twin& x) {
  if (step.kind == Step::Kind::pad) {
    if (x.values.empty()) throw Invalid("there is nothing to pad");
    Twin result = x;
    for (int axis = 0; axis < x.rank(); ++axis) {
      result =
          extended(result, axis, -step.list[2UL * axis], x.shape[axis] + step.list[2UL * axis + 1],
                   static_cast<PadMode>(step.amount), step.operands[1].number.value);
    }
    return result;
  }
  Twin result = step.axis < 0 ? x.reshape({x.values.size()}) : x;
  int axis = std::max(step.axis, 0);
  for (const std::int64_t shift : step.list) {
    result = extended(result, axis, -shift, result.shape[axis] - shift, PadMode::wrap, 0);
    ++axis;
  }
  result.shape = x.shape;
  return result;
}

Twin plain_scattered(const Step& step, const std::vector<Twin>& in) {
  Twin result = in[0];
  const Twin places = test::numbered(result.shape).take(in[2], step.axis_if_any());
  if (in[1].rank() > places.rank()) throw Invalid("the values have too many axes");
  const Values values = in[1].broadcast_to(places.shape).values;
  const DType type = result.type;
  for (std::size_t i = 0; i < values.size(); ++i) {
    Exact& element = result.values[static_cast<std::size_t>(places.values[i])];
    if (step.kind == Step::Kind::put) {
      element = values[i];
    } else {
      const std::array terms{Number{{type, element}}, Number{{type, values[i]}}};
      element = compute(Op::add, terms).to(type).value;
    }
  }
  return result;
}

}  // namespace onepass::fuzz
