// The calls of `Table` that take formulas or keys.
#include <onepass/arrange.hpp>
#include <onepass/formula.hpp>
#include <onepass/functions.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>

#include "data/formula/aggregation.hpp"
#include "data/groups/join.hpp"

namespace onepass {

using detail::Column;
using detail::TableAccess;
using detail::formula::Aggregation;
using detail::formula::Formula;

Table Table::with_column(std::string_view name, std::string_view formula) const {
  return group_by({}).with_column(name, formula);
}

Table Table::filter(std::string_view formula) const { return group_by({}).filter(formula); }

Table Table::aggregate(const detail::NamedFormulas& formulas) const {
  return group_by({}).aggregate(formulas);
}

detail::GroupedTable Table::group_by(const std::vector<std::string>& keys) const {
  static_cast<void>(select(keys));
  return {*this, keys};
}

detail::GroupedTable Table::group_by(std::initializer_list<std::string> keys) const {
  return group_by(std::vector(keys));
}

detail::GroupedTable Table::group_by(std::string_view key) const {
  return group_by({std::string(key)});
}

Table Table::join(const Table& right, const std::vector<std::string>& keys,
                  const detail::JoinOptions& options) const {
  return detail::join_tables(*this, right, keys, options);
}

Table Table::drop_duplicates(const std::vector<std::string>& keys,
                             detail::DuplicatesOptions options) const {
  if (rows() == 0) return group_by(keys).filter("true");
  std::vector<Column> columns;
  for (const std::string& name : keys.empty() ? names() : keys) {
    const Column& column = find(name);
    if (detail::is_complex(column.values.dtype())) {
      columns.insert(columns.end(), {Column{real(column.values)}, Column{imag(column.values)}});
    } else {
      columns.push_back(column);
    }
  }
  detail::Groups groups(columns, rows(), detail::target_of(*this));
  const detail::Accumulation last{detail::Accumulator::last_row};
  const detail::Positions kept =
      sort(options.keep_last ? groups.accumulate({&last, 1})[0][0].as<std::int64_t>()
                             : groups.first_rows());
  eval(kept);
  return rows_at(*this, kept);
}

Table Table::describe() const {
  const std::vector<std::string> statistics{"mean", "std", "min", "25%", "50%", "75%", "max"};
  std::vector<std::string> described;
  std::vector<std::int64_t> counts;
  std::vector<double> values;
  for (const std::string& name : TableAccess::names(*this)) {
    const Column& column = find(name);
    if (column.kind != ColumnKind::number || detail::is_complex(column.values.dtype())) continue;
    const Array<double> x = column.tagged().astype<double>();
    const Array<std::int64_t> count = count_nonzero(x == x);
    const Array<double> row = concatenate({nanmean(x, keepdims), nanstd(x, keepdims, {.ddof = 1}),
                                           nanquantile(x, Array{0.0, 0.25, 0.5, 0.75, 1.0})});
    eval(count, row);
    described.push_back(name);
    counts.push_back(count.item());
    for (const double value : row.to_vector()) values.push_back(value);
  }
  Table result;
  result.set("column", Text(described));
  result.set("count", Array(counts));
  const Array<double> all(values, {described.size(), statistics.size()});
  for (std::size_t i = 0; i < statistics.size(); ++i) result.set(statistics[i], all(slice(), i));
  return result;
}

Table detail::GroupedTable::aggregate(const NamedFormulas& formulas) const {
  return Aggregation(keys_, formulas).of(table_);
}

Table detail::GroupedTable::with_column(std::string_view name, std::string_view formula) const {
  Table result = table_;
  TableAccess::set(result, name, formula::evaluate_within(table_, keys_, Formula(formula)));
  return result;
}

Table detail::GroupedTable::filter(std::string_view formula) const {
  const Column condition = formula::evaluate_within(table_, keys_, Formula(formula));
  if (condition.kind != ColumnKind::number) {
    raise<TypeError>("Table::filter: the condition is {}, and must be bool; compare it first",
                     name_of(condition.type()));
  }
  return table_.filter(condition.tagged());
}

}  // namespace onepass
