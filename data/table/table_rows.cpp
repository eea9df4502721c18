// Choosing and ordering a table's rows. The columns stay lazy, so only those that are used move.
#include <algorithm>
#include <numeric>
#include <onepass/arrange.hpp>
#include <onepass/eval.hpp>
#include <onepass/math.hpp>
#include <onepass/select.hpp>
#include <ranges>

#include "data/table/columns.hpp"
#include "frontend/array/nodes.hpp"

namespace onepass {
namespace {

using detail::Column;
using detail::TableAccess;

template <class F>
Table with_each_column(const Table& table, F rearrange) {
  Table result;
  const std::string* name = TableAccess::names(table).data();
  for (const Column& column : TableAccess::columns(table))
    TableAccess::set(result, *name++, column.moved(rearrange));
  return result;
}

Table rows_at(const Table& table, const Array<std::int64_t>& rows) {
  return with_each_column(
      table, [&](const Array<>& values) { return Array<>(detail::make_lookup(values, rows)); });
}

/// For each code, the sorted position of its text. UTF-8 bytes sort as their code points do.
Array<std::int32_t> ranks_of(const detail::Dictionary& texts) {
  std::vector<std::int32_t> order(texts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::int32_t code) -> const std::string& { return texts[code]; });
  std::vector<std::int32_t> ranks(texts.size());
  for (std::int32_t rank = 0; rank < std::ssize(order); ++rank) ranks[order[rank]] = rank;
  return Array(ranks);
}

/// Keys that give the wanted order of rows when sorted in ascending order.
Array<> sort_keys(const Column& column, bool descending) {
  Array<> keys = column.values;
  if (column.kind == ColumnKind::text)
    keys = Array<>(detail::make_lookup(ranks_of(*column.texts).to(keys.target()), keys));
  // The missing time, INT64_MIN, wraps to the greatest key, and so sorts last.
  if (may_hold_missing_time(column.tag())) return descending ? -keys - 1 : keys - 1;
  if (!descending) return keys;
  if (keys.dtype() == DType::bool_) return !keys;
  return detail::is_integral(keys.dtype()) ? ~keys : -keys;
}

}  // namespace

Table Table::head(std::int64_t count) const {
  return with_each_column(*this, [&](const Array<>& values) { return values(slice(0, count)); });
}

Table Table::filter(const Array<>& condition) const {
  if (condition.dtype() != DType::bool_ && tag_of(condition) != detail::Tag::condition) {
    detail::raise<TypeError>(
        "Table::filter: the condition is {}, and must be bool; compare it first",
        detail::name_of(condition.dtype()));
  }
  if (condition.shape() != Shape{rows()}) {
    detail::raise<ShapeError>(
        "Table::filter: the condition has shape {}, but the table has {} rows",
        detail::to_string(condition.shape()), rows());
  }
  return rows_at(*this, flatnonzero(condition));
}

Table Table::sort_by(const std::vector<std::string>& names, detail::SortOptions options) const {
  if (names.empty()) throw ValueError("Table::sort_by: no column is named; name at least one");
  Array<std::int64_t> order;
  for (const std::string& name : names | std::views::reverse) {
    const Column& column = find(name);
    if (detail::is_complex(column.values.dtype()))
      detail::raise<TypeError>("Table::sort_by: column \"{}\" is complex, and has no order", name);
    const Array<> keys = sort_keys(column, options.descending);
    order = &name == &names.back()
                ? argsort(keys)
                : Array<std::int64_t>(detail::make_lookup(
                      order, argsort(Array<>(detail::make_lookup(keys, order)))));
  }
  eval(order);
  return rows_at(*this, order);
}

}  // namespace onepass
