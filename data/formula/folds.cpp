// Reductions, scans and rolling windows in formulas.
#include <onepass/arrange.hpp>
#include <onepass/create.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>

#include "data/formula/functions.hpp"
#include "data/formula/rows.hpp"
#include "data/formula/times.hpp"
#include "data/groups/ordered.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/reduce.hpp"
#include "frontend/array/tags.hpp"

namespace onepass::detail::inline data::formula {
namespace {

Spread spread_of(const Arguments& in) { return {.ddof = in.integer("ddof").value_or(0)}; }

/// Calls `of` with the values to fold. Minima, maxima and sums of times or durations keep their
/// kind, as in C++. `for_reals` is the fold that treats NaN as `fold` treats a missing duration.
Term folded(Fold fold, Fold for_reals, const Term& x,
            FunctionRef<Array<>(Fold, const Array<>&)> of) {
  const bool adds_durations =
      x.as<Durations>() != nullptr && (fold == Fold::sum || fold == Fold::nansum);
  if (!adds_durations && !(is_temporal(x) && needs_order(fold))) return of(fold, array_of(x));
  const Array<> result = of(fold, tagged_array_of(x));
  if (tag_of(result) != Tag::duration) return term_of(result);
  return Durations{result, of(for_reals, array_of(x))};
}

/// The place within its group of each group's first extreme value, or of its first NaN.
Array<> extreme_places(Fold fold, const Array<>& values, Rows& rows) {
  Groups& groups = rows.groups();
  const Array<> extreme =
      looked_up(rows.fold(fold == Fold::argmin ? Fold::min : Fold::max, values), groups.ids());
  const Array<> is_extreme = values == extreme || (isnan(values) && isnan(extreme));
  const Accumulation first{Accumulator::integer_min,
                           {where(is_extreme, places_within(groups), INT64_MAX)}};
  return groups.accumulate({&first, 1})[0][0];
}

Term reduced(Fold fold, const Arguments& in) {
  Rows& rows = in.rows();
  if (in[0].as<Text>() != nullptr && (fold == Fold::min || fold == Fold::max)) {
    rows.require_rows();
    const Accumulator end = fold == Fold::min ? Accumulator::min : Accumulator::max;
    return rows.reduced(rows.states_of({end, column_of(in[0])})[0]);
  }
  const Fold for_reals = fold == Fold::min ? Fold::nanmin : fold == Fold::max ? Fold::nanmax : fold;
  return folded(fold, for_reals, in[0], [&](Fold each, const Array<>& values) {
    if (rows.are_grouped()) {
      return finds_position(each) ? extreme_places(each, values, rows)
                                  : rows.fold(each, values, spread_of(in).ddof);
    }
    return make_reduction(each, values, constant_axes("axis", in.named("axis")), in.keeps_dims(),
                          spread_of(in));
  });
}

Term scanned(Fold fold, const Arguments& in) {
  return folded(fold, fold, in[0], [&](Fold each, const Array<>& values) {
    if (in.rows().are_grouped()) return scan_groups(each, values, in.rows().groups());
    return make_scan(each, values, in.integer("axis"));
  });
}

/// As in pandas, the result is missing where the window is not yet full, so that it fits its table.
Array<> padded_rolling(Fold fold, const Array<>& given, const Arguments& in) {
  const std::int64_t window = constant_integer("window", in[1]);
  if (window < 1) raise<ValueError>("window is {}, and must be at least 1", window);
  const Tag tag = tag_of(given);
  const bool keeps_kind = tag == Tag::time || tag == Tag::duration;
  const Array<> values = is_integral(given.dtype()) && !keeps_kind ? given.astype(DType::float64)
                         : is_half(given.dtype())                  ? given.astype(DType::float32)
                                                                   : given;
  const Shape shape = values.shape();
  const std::size_t along = checked_axis("rolling", in.integer("axis").value_or(-1), shape);
  const auto axis = static_cast<std::int64_t>(along);
  constexpr float missing = std::numeric_limits<float>::quiet_NaN();
  if (window > shape[along]) {
    return keeps_kind ? with_tag(full(shape, missing_time), tag)
                      : full(shape, missing).astype(result_of(fold, values.dtype()));
  }

  const Array<> whole = make_rolling(fold, values, window, axis, spread_of(in));
  const Array<std::int64_t> starts = arange(1 - window, shape[along] + 1 - window);
  Shape spread{shape[along]};
  for (std::size_t i = along + 1; i < shape.size(); ++i) spread.push_back(1);
  const Array<bool> is_early = starts.reshape(spread) < 0;
  const Array<> later = take(whole, maximum(starts, 0), axis);
  return keeps_kind ? where(is_early, missing_time, later) : where(is_early, missing, later);
}

Term rolled(Fold fold, const Arguments& in) {
  return folded(fold, fold, in[0], [&](Fold each, const Array<>& values) {
    if (!in.rows().are_grouped()) return padded_rolling(each, values, in);
    // The windows that reach back into another group are the ones that are not yet full.
    Groups& groups = in.rows().groups();
    const Array<> all = groups.unsorted(padded_rolling(each, groups.sorted(values), in));
    const Array<bool> is_early = places_within(groups) < constant_integer("window", in[1]) - 1;
    return missing_where(is_early, Column::of(all), "the window").tagged();
  });
}

}  // namespace

void add_folds(Callables& table) {
  for (int i = 0; i <= static_cast<int>(Fold::nanmean); ++i) {
    const auto fold = static_cast<Fold>(i);
    table[name_of(fold)] = {{"x", "axis", "keepdims"}, 1, std::bind_front(reduced, fold)};
    table[name_of(fold)].reach = finds_position(fold) ? Reach::reduction : Reach::mergeable;
  }
  table["var"].parameters = table["stddev"].parameters = {"x", "axis", "ddof", "keepdims"};
  table["min"].pairwise = "minimum";
  table["max"].pairwise = "maximum";

  for (const auto& [name, fold] : {std::pair{"cumsum", Fold::sum}, {"cumprod", Fold::prod}}) {
    table[name] = {{"x", "axis"}, 1, std::bind_front(scanned, fold)};
    table[name].reach = Reach::scan;
  }

  for (const auto& [name, fold] : {std::pair{"rolling_min", Fold::min},
                                   {"rolling_max", Fold::max},
                                   {"rolling_sum", Fold::sum},
                                   {"rolling_mean", Fold::mean},
                                   {"rolling_stddev", Fold::stddev}}) {
    table[name] = {{"x", "window", "axis"}, 2, std::bind_front(rolled, fold)};
    table[name].reach = Reach::window;
  }
  table["rolling_stddev"].parameters.emplace_back("ddof");
}

}  // namespace onepass::detail::inline data::formula
