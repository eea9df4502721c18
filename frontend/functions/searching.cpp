// Functions that look each element up in a sorted list.
#include "frontend/functions/sorting.hpp"

namespace onepass::detail::inline frontend::numpy {
namespace {

/// For each value, how many elements of the sorted list come before it, or with `counts_equals` not
/// after it. The binary search takes the same steps for all, so they fuse into one loop of gathers.
Array<> count_before(const Array<>& list, const Array<>& values, bool counts_equals) {
  const Array<> table = as_numbers(list);
  const Array<> sought = as_numbers(values);
  const auto comes_before = [&](const Array<>& element) -> Array<> {
    return counts_equals ? !sorts_before(sought, element) : sorts_before(element, sought);
  };
  if (table.size() == 0) return filled(values, DType::int64, values.shape(), 0);
  // The answer is one of `length` numbers from `first` on. Comparing with a few fixed elements is
  // faster than the first gathers would be.
  constexpr Int parts = 16;
  const Int answers = table.size() + 1;
  Int length = ceil_divide(answers, parts);
  Array<> first = constant(0, DType::int64);
  for (Int start = length; start < answers; start += length) {
    const Int own = std::min(start, answers - length);
    rebind(first, where(comes_before(table(own - 1)), own, first));
  }
  for (; length > 1; length -= length / 2) {
    const Array<> last = first + (length / 2 - 1);
    rebind(first, where(comes_before(looked_up(table, last)), last + 1, first));
  }
  return first;
}

/// `interp` for real values. Beyond the points it gives `left` and `right`.
Array<> interpolated(const Array<>& x, const Array<>& xp, const Array<>& fp, const Array<>& left,
                     const Array<>& right) {
  Array<> at_end = where(x < xp(0), left, where(x > xp(-1), right, fp(-1)));
  if (xp.size() == 1) return at_end;
  const Array<> place = count_before(xp(slice(1, -1)), x, true);
  const Array<> x0 = looked_up(xp, place);
  const Array<> x1 = looked_up(xp, place + 1);
  const Array<> y0 = looked_up(fp, place);
  const Array<> y1 = looked_up(fp, place + 1);
  const Array<> slope = (y1 - y0) / (x1 - x0);
  // Beside an infinity, one of the two ways may still give a number.
  const Array<> forwards = slope * (x - x0) + y0;
  const Array<> backwards = where(y0 == y1, y0, slope * (x - x1) + y1);
  const Array<> inside = where(x == x0, y0, where(isnan(forwards), backwards, forwards));
  return where(isnan(x), x, where(x < xp(0) || x >= xp(-1), at_end, inside));
}

/// Takes the points into one period, and repeats the outermost beyond its other end.
Array<> periodic_interp(const Array<>& x, const Array<>& xp, const Array<>& fp,
                        const Array<>& period) {
  const Array<> phases = mod(xp, period);
  const Array<> order = argsort(phases);
  const Array<> points = looked_up(phases, order);
  const slice first(0, 1);
  const slice last(-1, {});
  return interp(mod(x, period),
                concatenate({points(last) - period, points, points(first) + period}),
                pad(looked_up(fp, order), 1, {.mode = PadMode::wrap}));
}

}  // namespace

Array<> searchsorted(const Array<>& a, const Array<>& v, const Word& side, const Operand& sorter) {
  require_rank("searchsorted", "a", a, 1, 1);
  require_real("searchsorted", "a", a);
  require_real("searchsorted", "v", v);
  const bool is_right = choice_of("searchsorted", "side", side, {"left", "right"}) == 1;
  if (!sorter) return count_before(a, v, is_right);
  require_integers("searchsorted", "sorter", *sorter);
  if ((*sorter).shape() != a.shape()) {
    raise<ShapeError>("searchsorted: sorter has shape {}, but a has {}",
                      to_string((*sorter).shape()), to_string(a.shape()));
  }
  return count_before(take(a, *sorter), v, is_right);
}

Array<> digitize(const Array<>& x, const Array<>& bins, const bool& right) {
  require_rank("digitize", "bins", bins, 1, 1);
  require_real("digitize", "x", x);
  require_real("digitize", "bins", bins);
  const Array<> earlier = as_numbers(bins)(slice(0, -1));
  const Array<> later = as_numbers(bins)(slice(1, {}));
  const Array<> rise = !any(sorts_before(later, earlier));
  const Array<> fall = !any(sorts_before(earlier, later));
  const Array<> place = count_before(where(rise, bins, flip(bins)), x, !right);
  return provided(rise || fall, "digitize: bins must rise or fall throughout",
                  where(rise, place, bins.size() - place));
}

Array<> isin(const Array<>& element, const Array<>& test_elements, const bool& invert) {
  // Up to here, comparing with each is faster than a search.
  constexpr Int most_compared = 16;
  const Array<> x = as_numbers(element);
  const Array<> list = as_numbers(test_elements).flatten();
  if (list.size() <= most_compared || is_complex(x.dtype()) || is_complex(list.dtype()))
    return any(with_trailing_axes(x, 1) == list, -1) != invert;
  const Array<> table = sort(list);
  return (looked_up(table, count_before(table(slice(0, -1)), x, false)) == x) != invert;
}

Array<> interp(const Array<>& x, const Array<>& xp, const Array<>& fp, const Operand& left,
               const Operand& right, const Operand& period) {
  require_real("interp", "x", x);
  require_real("interp", "xp", xp);
  require_rank("interp", "xp", xp, 1, 1);
  if (fp.shape() != xp.shape() || xp.size() == 0) {
    raise<ShapeError>(
        "interp: xp and fp have the shapes {} and {}, and must be equal and not empty",
        to_string(xp.shape()), to_string(fp.shape()));
  }
  const DType type = result_of(Gives::precise, {fp.dtype()});
  const auto number = [&](std::string_view name, const Operand& given, DType its_type) {
    require_rank("interp", name, *given, 0, 0);
    return beside(its_type, "interp", name, *given).astype(its_type);
  };
  const Array<> at = x.astype(DType::float64);
  const Array<> points = xp.astype(DType::float64);
  const Array<> values = fp.astype(type);
  if (period) {
    const Array<> length = abs(number("period", period, DType::float64));
    return provided(length != 0, "interp: period must not be 0",
                    periodic_interp(at, points, values, length));
  }
  const Array<> before = left ? number("left", left, type) : values(0);
  const Array<> after = right ? number("right", right, type) : values(-1);
  if (!is_complex(type)) return interpolated(at, points, values, before, after);
  return make_complex(interpolated(at, points, real(values), real(before), real(after)),
                      interpolated(at, points, imag(values), imag(before), imag(after)));
}

}  // namespace onepass::detail::inline frontend::numpy
