// Reductions, scans and rolling windows in formulas.
#include <onepass/arrange.hpp>
#include <onepass/create.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>

#include "data/formula/functions.hpp"
#include "data/formula/times.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/reduce.hpp"

namespace onepass::detail::inline data::formula {
namespace {

Axes axes_of(const Term& axis) {
  if (axis.as<None>() != nullptr) return Axes::all();
  const auto* list = axis.as<List>();
  std::vector<std::int64_t> axes;
  for (const Term& each : list != nullptr ? std::span(list->items) : std::span(&axis, 1))
    axes.push_back(constant_integer("axis", each));
  return axes;
}

Spread spread_of(const Arguments& in) { return {.ddof = in.integer("ddof").value_or(0)}; }

Term reduced(Fold fold, const Arguments& in) {
  const auto keep = static_cast<KeepDims>(in.integer("keepdims").value_or(0) != 0);
  const auto of = [&](Fold each, const Array<>& values) {
    return make_reduction(each, values, axes_of(in.named("axis")), keep, spread_of(in));
  };
  if (is_temporal(in[0]) && needs_order(fold)) {
    const Array<> result = of(fold, tagged_array_of(in[0]));
    if (tag_of(result) != Tag::duration) return term_of(result);
    const bool is_least = fold == Fold::min || fold == Fold::nanmin;
    return Durations{result, of(is_least ? Fold::nanmin : Fold::nanmax, array_of(in[0]))};
  }
  return of(fold, array_of(in[0]));
}

/// As in pandas, NaN stands where the window is not yet full, so the result fits its table.
Term rolled(Fold fold, const Arguments& in) {
  const Array<> given = array_of(in[0]);
  const std::int64_t window = constant_integer("window", in[1]);
  if (window < 1) raise<ValueError>("window is {}, and must be at least 1", window);
  const Array<> values = is_integral(given.dtype()) ? given.astype(DType::float64) : given;
  const Shape shape = values.shape();
  const std::size_t along = checked_axis("rolling", in.integer("axis").value_or(-1), shape);
  const auto axis = static_cast<std::int64_t>(along);
  constexpr float missing = std::numeric_limits<float>::quiet_NaN();
  if (window > shape[along]) return full(shape, missing).astype(result_of(fold, values.dtype()));

  const Array<> whole = make_rolling(fold, values, window, axis, spread_of(in));
  const Array<std::int64_t> starts = arange(1 - window, shape[along] + 1 - window);
  Shape spread{shape[along]};
  for (std::size_t i = along + 1; i < shape.size(); ++i) spread.push_back(1);
  return where(starts.reshape(spread) < 0, missing, take(whole, maximum(starts, 0), axis));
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
    table[name] = {{"x", "axis"}, 1, [fold = fold](const Arguments& in) -> Term {
                     return make_scan(fold, array_of(in[0]), in.integer("axis"));
                   }};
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
