// Reductions, scans and rolling windows in formulas.
#include <onepass/arrange.hpp>
#include <onepass/create.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>

#include "data/formula/functions.hpp"
#include "data/formula/times.hpp"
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

Term reduced(Fold fold, const Arguments& in) {
  const Fold for_reals = fold == Fold::min ? Fold::nanmin : fold == Fold::max ? Fold::nanmax : fold;
  return folded(fold, for_reals, in[0], [&](Fold each, const Array<>& values) {
    return make_reduction(each, values, constant_axes("axis", in.named("axis")), in.keeps_dims(),
                          spread_of(in));
  });
}

Term scanned(Fold fold, const Arguments& in) {
  return folded(fold, fold, in[0], [&](Fold each, const Array<>& values) {
    return make_scan(each, values, in.integer("axis"));
  });
}

/// As in pandas, the result is missing where the window is not yet full, so that it fits its table.
Array<> padded_rolling(Fold fold, const Array<>& given, const Arguments& in) {
  const std::int64_t window = constant_integer("window", in[1]);
  if (window < 1) raise<ValueError>("window is {}, and must be at least 1", window);
  const Tag tag = tag_of(given);
  const bool keeps_kind = tag == Tag::time || tag == Tag::duration;
  const Array<> values =
      is_integral(given.dtype()) && !keeps_kind ? given.astype(DType::float64) : given;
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
  return folded(fold, fold, in[0],
                [&](Fold each, const Array<>& values) { return padded_rolling(each, values, in); });
}

}  // namespace

void add_folds(Callables& table) {
  for (int i = 0; i <= static_cast<int>(Fold::nanmean); ++i) {
    const auto fold = static_cast<Fold>(i);
    table[name_of(fold)] = {{"x", "axis", "keepdims"}, 1, std::bind_front(reduced, fold)};
  }
  table["var"].parameters = table["stddev"].parameters = {"x", "axis", "ddof", "keepdims"};
  table["min"].pairwise = "minimum";
  table["max"].pairwise = "maximum";

  for (const auto& [name, fold] : {std::pair{"cumsum", Fold::sum}, {"cumprod", Fold::prod}}) {
    table[name] = {{"x", "axis"}, 1, std::bind_front(scanned, fold)};
  }

  for (const auto& [name, fold] : {std::pair{"rolling_min", Fold::min},
                                   {"rolling_max", Fold::max},
                                   {"rolling_sum", Fold::sum},
                                   {"rolling_mean", Fold::mean},
                                   {"rolling_stddev", Fold::stddev}}) {
    table[name] = {{"x", "window", "axis"}, 2, std::bind_front(rolled, fold)};
  }
  table["rolling_stddev"].parameters.emplace_back("ddof");
}

}  // namespace onepass::detail::inline data::formula
