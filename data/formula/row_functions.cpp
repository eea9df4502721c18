// The functions that tables add to NumPy's, and NumPy's own within groups.
#include <onepass/arrange.hpp>
#include <onepass/functions.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>

#include "data/formula/constants.hpp"
#include "data/formula/functions.hpp"
#include "data/formula/operations.hpp"
#include "data/formula/rows.hpp"
#include "data/formula/source.hpp"
#include "data/formula/times.hpp"
#include "data/groups/ordered.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/functions/support.hpp"

namespace onepass::detail::inline data::formula {
namespace {

using numpy::not_a_number;

Term counted(const Arguments& in) {
  Rows& rows = in.rows();
  if (!in.has("x")) return rows.reduced(rows.states_of({Accumulator::count})[0]);
  const Array<bool> is_present = !missing_in(column_of(in[0]));
  return rows.are_grouped() ? rows.fold(Fold::count_nonzero, is_present)
                            : Array<>(count_nonzero(is_present));
}

Term at_end(Accumulator end, const Arguments& in) {
  in.rows().require_rows();
  return in.rows().reduced(in.rows().states_of({end, column_of(in[0])})[0]);
}

Term shifted(const Arguments& in) {
  const Positions rows = rows_before(in.rows().groups(), in.integer("periods").value_or(1));
  const Column column = column_of(in[0]);
  if (in.named("fill_value").as<None>() != nullptr)
    return term_of(rows_or_missing(column, rows, "the column"));
  const Term moved = term_of(rows_at(column, maximum(rows, 0)));
  return compute(Op::where, {Array<>(rows < 0), in.named("fill_value"), moved});
}

Term filled(bool looks_ahead, const Arguments& in) {
  const Column column = column_of(in[0]);
  Groups& groups = in.rows().groups();
  const Positions own = first_positions(groups.rows(), groups.target());
  const Positions nearest = nearest_present(groups, !missing_in(column), looks_ahead);
  return term_of(rows_at(column, where(nearest < 0, own, nearest)));
}

Term with_default(const Arguments& in) {
  if (in[0].is_constant()) return compute(Op::where, {compute(Op::isnan, {in[0]}), in[1], in[0]});
  const Array<> is_missing = missing_in(column_of(in[0]));
  const Term result = compute(Op::where, {is_missing, in[1], in[0]});
  // With a constant for each gap, a condition has none left.
  const bool is_settled = in[0].is_bool() && in[1].is_bool() && in[1].is_constant();
  return is_settled ? Term(array_of(result).astype(DType::bool_)) : result;
}

std::string_view word_of(const Arguments& in, std::string_view parameter,
                         std::string_view otherwise) {
  if (!in.has(parameter)) return otherwise;
  if (const auto* word = in.named(parameter).as<std::string>()) return *word;
  raise<TypeError>("{} must be a string, not {}", parameter, describe(in.named(parameter)));
}

Term ranked(const Arguments& in) {
  const auto ties =
      static_cast<Ties>(numpy::choice_of("rank", "method", word_of(in, "method", "average"),
                                         {"average", "min", "max", "first", "dense"}));
  return ranks_within(in.rows().groups(), column_of(in[0]), ties,
                      in.integer("ascending").value_or(1) == 0);
}

/// Times keep their kind where they can, as they do outside of groups.
Array<> values_of(const Term& term) { return is_temporal(term) ? *term.array() : array_of(term); }

Array<> without_missing(const Array<>& x, bool replacement) {
  return numpy::may_hold_nan(x) ? where(isnan(x), replacement, x) : x;
}

Term quantiles(std::string_view name, const Arguments& in) {
  const bool skips = name.starts_with("nan");
  const bool is_median = name.ends_with("median");
  const std::optional<double> q = is_median ? 0.5 : real_of(in.named("q"));
  if (!q) raise<TypeError>("within groups, q must be one number, not {}", describe(in.named("q")));
  const Array<> x = numpy::inexact(values_of(in[0]));
  const std::string_view method = word_of(in, "method", "linear");
  Groups& groups = in.rows().groups();
  Array<> result = reduce_as_rows(groups, x, [&](const Array<>& rows) -> Array<> {
    if (is_median) return nanmedian(rows, 1);
    return name.ends_with("quantile") ? nanquantile(rows, *q, 1, {.method = method})
                                      : nanpercentile(rows, *q, 1, {.method = method});
  });
  if (skips || !numpy::may_hold_nan(values_of(in[0]))) return result;
  const Accumulation has_nan{Accumulator::integer_max, {isnan(x)}};
  return where(groups.accumulate({&has_nan, 1})[0][0] > 0, not_a_number, result);
}

Term spread_of_present(bool takes_root, const Arguments& in) {
  const Array<> x = numpy::inexact(values_of(in[0]));
  const std::int64_t ddof = in.integer("ddof").value_or(0);
  const auto [variance, count] = variance_of_present(
      x, ddof, [&](const Reduction& each) { return in.rows().states_of(each); });
  return where(count <= ddof, not_a_number, takes_root ? sqrt(variance) : variance)
      .astype(ir::result_of(Fold::var, x.dtype()));
}

Term weighted(const Arguments& in) {
  Rows& rows = in.rows();
  const Array<> x = numpy::inexact(values_of(in[0]));
  if (in.named("weights").as<None>() != nullptr) return rows.fold(Fold::mean, x);
  const Array<> weights = broadcast_to(numpy::inexact(values_of(in.named("weights"))), x.shape());
  const Array<> total = rows.fold(Fold::sum, x * weights);
  return total / rows.fold(Fold::sum, weights);
}

Term range_of(const Arguments& in) {
  const Array<> x = values_of(in[0]);
  const Array<> greatest = in.rows().fold(Fold::max, x);
  return term_of(in_type(greatest - in.rows().fold(Fold::min, x), x.dtype()));
}

Term differences(const Arguments& in) {
  if (in.has("prepend") || in.has("append"))
    throw TypeError("within groups, diff takes no prepend or append; use shift");
  const std::int64_t order = in.integer("n").value_or(1);
  constexpr std::int64_t most = 64;
  if (order < 0 || order > most)
    raise<ValueError>("n is {}, and must be from 0 to {}", order, most);
  Array<> x = values_of(in[0]);
  const bool is_plain_integer = is_integral(x.dtype()) && tag_of(x) == Tag::none;
  if (is_plain_integer) x = x.astype(DType::int64);
  if (is_half(x.dtype())) x = x.astype(DType::float32);
  if (order == 0) return term_of(x);
  Groups& groups = in.rows().groups();
  const Positions before = maximum(rows_before(groups, 1), 0);
  for (std::int64_t i = 0; i < order; ++i) eval(x = in_type(x - looked_up(x, before), x.dtype()));
  if (is_plain_integer) x = x.astype(DType::float64);
  return term_of(missing_where(places_within(groups) < order, Column::of(x), "the difference"));
}

/// NumPy's functions that take no other rows if only their first argument is a column.
void mark_elementwise(Callables& table) {
  for (const std::string_view name :
       {"zeros_like", "ones_like", "full_like", "nan_to_num", "digitize", "isin", "interp"})
    table.at(name).reach = Reach::element_of_first;
  for (const std::string_view name : {"isclose", "select"}) table.at(name).reach = Reach::element;
}

void add_grouped(Callables& table) {
  const auto add = [&](std::string_view name, Reach reach,
                       const std::function<Term(const Arguments&)>& call) {
    Callable& function = table.at(name);
    function.reach = reach;
    function.call = [=, alone = function.call](const Arguments& in) {
      return in.rows().are_grouped() ? call(in) : alone(in);
    };
  };
  for (const std::string_view name :
       {"median", "nanmedian", "quantile", "nanquantile", "percentile", "nanpercentile"})
    add(name, Reach::reduction, std::bind_front(quantiles, name));
  add("nanvar", Reach::mergeable, std::bind_front(spread_of_present, false));
  add("nanstd", Reach::mergeable, std::bind_front(spread_of_present, true));
  add("average", Reach::mergeable, weighted);
  add("ptp", Reach::mergeable, range_of);
  add("nanprod", Reach::mergeable, [](const Arguments& in) {
    return in.rows().fold(Fold::prod, without_missing(array_of(in[0]), true));
  });

  const auto add_scan = [&](std::string_view name, Fold fold, bool skips) {
    add(name, Reach::scan, [=](const Arguments& in) {
      const Array<> x = values_of(in[0]);
      const Array<> present = skips ? without_missing(x, fold == Fold::prod) : x;
      return term_of(scan_groups(fold, present, in.rows().groups()));
    });
  };
  add_scan("cummin", Fold::min, false);
  add_scan("cummax", Fold::max, false);
  add_scan("nancumsum", Fold::sum, true);
  add_scan("nancumprod", Fold::prod, true);
  add("diff", Reach::window, differences);
}

}  // namespace

void add_row_functions(Callables& table) {
  const auto add = [&](std::string_view name, Reach reach, Callable function) {
    function.reach = reach;
    table[name] = std::move(function);
  };
  add("count", Reach::mergeable, {{"x"}, 0, counted});
  add("first", Reach::mergeable, {{"x"}, 1, std::bind_front(at_end, Accumulator::first_row)});
  add("last", Reach::mergeable, {{"x"}, 1, std::bind_front(at_end, Accumulator::last_row)});
  add("nunique", Reach::reduction,
      {{"x"}, 1, [](const Arguments& in) {
         return in.rows().reduced({count_distinct(in.rows().groups(), column_of(in[0]))});
       }});
  add("shift", Reach::window, {{"x", "periods", "fill_value"}, 1, shifted});
  add("ffill", Reach::scan, {{"x"}, 1, std::bind_front(filled, false)});
  add("bfill", Reach::ranking, {{"x"}, 1, std::bind_front(filled, true)});
  add("rank", Reach::ranking, {{"x", "method", "ascending"}, 1, ranked});
  add("fillna", Reach::element, {{"x", "value"}, 2, with_default});
  mark_elementwise(table);
  add_grouped(table);
}

}  // namespace onepass::detail::inline data::formula
