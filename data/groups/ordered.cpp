#include "data/groups/ordered.hpp"

#include <onepass/arrange.hpp>
#include <onepass/functions.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>
#include <onepass/select.hpp>

namespace onepass::detail::inline data {
namespace {

constexpr float no_number = std::numeric_limits<float>::quiet_NaN();

/// The row at each of these places of the order, or -1 where that is outside the row's own group.
Positions rows_at_places(Groups& groups, const Positions& places) {
  const Positions begin = looked_up(groups.starts(), groups.ids());
  const Array<bool> is_inside =
      begin <= places && places < begin + looked_up(groups.sizes(), groups.ids());
  const Positions inside = where(is_inside, places, 0);
  return where(is_inside, groups.is_whole() ? inside : looked_up(groups.order(), inside), -1);
}

/// Groups of the rows that have both the same group and the same value.
Groups by_value(Groups& groups, const Column& values) {
  std::vector<Column> keys{values};
  if (!groups.is_whole()) keys.insert(keys.begin(), {groups.ids()});
  return {keys, groups.rows(), groups.target()};
}

Positions total_by_group(Groups& groups, const Array<>& values) {
  const Accumulation sum{Accumulator::integer_sum, {values}};
  return groups.accumulate({&sum, 1})[0][0].as<std::int64_t>();
}

/// For each row, whether it is the first of its group.
Array<bool> is_first(Groups& groups) {
  return looked_up(groups.first_rows(), groups.ids()) ==
         first_positions(groups.rows(), groups.target());
}

}  // namespace

Positions places_within(Groups& groups) {
  return groups.places() - looked_up(groups.starts(), groups.ids());
}

Positions rows_before(Groups& groups, std::int64_t count) {
  return rows_at_places(groups, groups.places() - std::clamp(count, -groups.rows(), groups.rows()));
}

Positions nearest_present(Groups& groups, const Array<bool>& is_present, bool looks_ahead) {
  const std::int64_t rows = groups.rows();
  const Array<> own = where(groups.sorted(is_present), first_positions(rows, groups.target()),
                            looks_ahead ? rows : -1);
  const Array<> nearest = looks_ahead ? flip(cummin(flip(own))) : cummax(own);
  return rows_at_places(groups, groups.unsorted(nearest).as<std::int64_t>());
}

Array<> ranks_within(Groups& groups, const Column& values, Ties ties, bool is_descending) {
  const Array<bool> is_missing = missing_in(values);
  if (groups.rows() == 0) return is_missing.astype<double>();
  // Missing texts sort first, so all values go by keys in which missing ones come last.
  Column keys = values;
  if (values.kind == ColumnKind::text) keys = {where(is_missing, INT32_MAX, sort_keys(values))};
  Groups tied = by_value(groups, keys);
  const auto of_group = [&](const Positions& each) { return looked_up(each, groups.ids()); };

  Positions below = looked_up(tied.starts(), tied.ids()) - of_group(groups.starts());
  Positions equal = looked_up(tied.sizes(), tied.ids());
  Array<bool> counts = !is_missing;
  if (ties == Ties::dense) {
    const Positions distinct = total_by_group(groups, is_first(tied));
    below = tied.ids() - of_group(cumsum(distinct) - distinct);
    equal = repeated(1, groups.rows(), groups.target());
    counts = counts && is_first(tied);
  }
  if (is_descending) below = of_group(total_by_group(groups, counts)) - below - equal;
  const Array<double> among = ties == Ties::average ? (equal + 1) / 2.0
                              : ties == Ties::max   ? equal.astype<double>()
                              : ties == Ties::first ? places_within(tied) + 1.0
                                                    : equal * 0.0 + 1;
  return where(is_missing, no_number, below + among);
}

Positions count_distinct(Groups& groups, const Column& values) {
  Groups tied = by_value(groups, values);
  return total_by_group(groups, is_first(tied) && !missing_in(values));
}

Array<> reduce_as_rows(Groups& groups, const Array<>& values,
                       FunctionRef<Array<>(const Array<>&)> reduce) {
  if (groups.is_whole()) return reduce(values(newaxis));
  if (groups.rows() == 0) return reduce(broadcast_to(values(newaxis), {groups.count(), 0}));
  // Groups whose sizes have as many bits go together, so at most half of a matrix is filling.
  const Column bits{countl_zero(groups.sizes())};
  Groups classes({&bits, 1}, groups.count(), groups.target());
  const Accumulation longest{Accumulator::integer_max, {groups.sizes()}};
  const std::vector widths = classes.accumulate({&longest, 1})[0][0].to_vector<std::int64_t>();
  const std::vector bounds = classes.starts().to_vector();

  std::vector<Array<>> results;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    const Positions members = classes.order()(slice(bounds[i], bounds[i + 1]), newaxis);
    const Positions along = first_positions(widths[i], groups.target());
    const Array<bool> is_inside = along < looked_up(groups.sizes(), members);
    const Positions places = looked_up(groups.starts(), members) + where(is_inside, along, 0);
    const Array<> matrix =
        where(is_inside, looked_up(values, looked_up(groups.order(), places)), no_number);
    eval(matrix);
    eval(results.emplace_back(reduce(matrix)));
  }
  return classes.unsorted(concatenate(results));
}

}  // namespace onepass::detail::inline data
