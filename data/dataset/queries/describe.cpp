// `Dataset::describe`. The numbers are set aside in one pass, and then taken a column at a time.
#include <onepass/functions.hpp>

#include "data/dataset/queries/sort.hpp"
#include "data/dataset/queries/summary.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

Table real_columns(const Table& rows) {
  Table reals;
  for (const std::string& name : TableAccess::names(rows)) {
    const Column& column = TableAccess::find(rows, name);
    if (column.kind == ColumnKind::number && !is_complex(column.values.dtype()))
      TableAccess::set(reals, name, column);
  }
  return reals;
}

/// One column as `x`, in `float64` and without its missing values.
Stream present_values(const Spill& spill, const std::string& name) {
  const std::vector<std::string> names(1, name);
  for (std::size_t i = 0; i < spill.size(); ++i) {
    Table values;
    values.set("x", spill.at(i, names)[name].astype<double>());
    values = values.filter("x == x");
    co_yield values;
  }
}

/// The least value, the quartiles and the greatest, of `count` values in rising order.
std::vector<double> quartiles_of(Stream rising, std::int64_t count) {
  std::vector<double> quartiles;
  Table part;
  std::int64_t passed = 0;
  for (std::int64_t quarter = 0; quarter <= 4; ++quarter) {
    const std::int64_t below = (count - 1) * quarter / 4, rest = (count - 1) * quarter % 4;
    // Keep both neighbours of the quartile in `part`.
    while (passed + part.rows() <= below + (rest > 0 ? 1 : 0)) {
      const Table last = part.tail(1);
      passed += part.rows() - last.rows();
      part = appended(last, rising.first());
    }
    const Table around = rows_between(part, below - passed, below - passed + (rest > 0 ? 2 : 1));
    quartiles.push_back(nanquantile(around["x"], static_cast<double>(rest) / 4).item<double>());
  }
  return quartiles;
}

/// What `Table::describe` gives, for a column that is too large to be held.
Table described_by_sorting(Run& run, const Spill& numbers, const std::string& name) {
  const formula::Aggregation moments(
      {}, {{"count", "count()"}, {"mean", "nanmean(x)"}, {"std", "nanstd(x, ddof=1)"}});
  MergedStates states(moments);
  Table model;
  Stream values = present_values(numbers, name);
  while (const std::optional<Table> part = values.next()) {
    model = without_rows(*part);
    states.add(moments.states_of(*part));
  }
  Table row = numbers.model().select({name}).describe();
  if (states.is_empty()) return row;
  const Table totals = states.finish(model);
  for (const std::string& statistic : TableAccess::names(totals))
    row.set(statistic, totals[statistic].to(target_of(row)));
  const std::vector<double> quartiles = quartiles_of(
      sorted(run, present_values(numbers, name), {"x"}), totals["count"].item<std::int64_t>(0));
  const double* quartile = quartiles.data();
  for (const char* statistic : {"min", "25%", "50%", "75%", "max"})
    row.set(statistic, Array<double>{*quartile++});
  return row;
}

Table described(Run& run, const Pipeline& pipeline) {
  Spill numbers(run.target(), run.piece_bytes());
  std::int64_t count = 0;
  Stream rows = run.rows(pipeline, {});
  while (const std::optional<Table> part = rows.next()) {
    numbers.add(real_columns(*part));
    count += part->rows();
  }
  std::vector<Table> all{Table().describe()};
  for (const std::string& name : TableAccess::names(numbers.model())) {
    if (count * std::int64_t{sizeof(double)} > run.piece_bytes()) {
      all.push_back(described_by_sorting(run, numbers, name));
      continue;
    }
    std::vector<Table> parts{numbers.model().select({name})};
    for (std::size_t i = 0; i < numbers.size(); ++i) parts.push_back(numbers.at(i, {name}));
    all.push_back(concatenate_rows(parts).describe());
  }
  return concatenate(all);
}

}  // namespace
}  // namespace onepass::detail::inline data::datasets

namespace onepass {

Table Dataset::describe() const {
  const detail::Pipeline& pipeline = detail::DatasetAccess::pipeline(*this);
  Table result;
  detail::datasets::perform(pipeline, false, [&](detail::datasets::Run& run) {
    result = detail::datasets::described(run, pipeline);
  });
  return result;
}

}  // namespace onepass
