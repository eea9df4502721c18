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

/// Numbers or times in the order of the column's values.
Array<> sort_keys(const Column& column) {
  if (column.kind != ColumnKind::text) return detail::with_tag(column.values, column.tag());
  return Array<>(
      detail::make_lookup(ranks_of(*column.texts).to(column.values.target()), column.values));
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
    const bool is_first = &name == &names.back();
    const Array<> keys = sort_keys(column);
    const Array<std::int64_t> next =
        argsort(is_first ? keys : Array<>(detail::make_lookup(keys, order), tag_of(keys)),
                {.descending = options.descending});
    order = is_first ? next : Array<std::int64_t>(detail::make_lookup(order, next));
  }
  eval(order);
  return rows_at(*this, order);
}

}  // namespace onepass
