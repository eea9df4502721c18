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

/// The codes in the order of their texts. UTF-8 bytes sort as their code points do.
std::vector<std::int32_t> sorted_codes(const detail::Dictionary& texts) {
  std::vector<std::int32_t> order(texts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::int32_t code) -> const std::string& { return texts[code]; });
  return order;
}

}  // namespace

Column detail::rows_at(const Column& column, const Positions& rows) {
  return column.moved([&](const Array<>& values) { return looked_up(values, rows); });
}

Table detail::rows_at(const Table& table, const Positions& rows) {
  return with_each_column(table, [&](const Array<>& values) { return looked_up(values, rows); });
}

Array<> detail::sort_keys(const Column& column) {
  if (column.kind != ColumnKind::text) return column.tagged();
  const std::vector<std::int32_t> order = sorted_codes(*column.texts);
  std::vector<std::int32_t> ranks(order.size());
  for (std::int32_t rank = 0; rank < std::ssize(order); ++rank) ranks[order[rank]] = rank;
  return looked_up(Array(ranks).to(column.values.target()), column.values);
}

Column detail::texts_at_ranks(const Column& column, const Array<>& ranks) {
  const Array<std::int32_t> codes(sorted_codes(*column.texts));
  const Positions places = ranks.astype<std::int64_t>();
  return rows_or_missing({codes.to(ranks.target()), ColumnKind::text, column.texts},
                         where(places < codes.size(), places, -1), "the text");
}

std::vector<bool> detail::Directions::for_keys(std::size_t count) const {
  if (are_descending.size() <= 1)
    return std::vector<bool>(count, !are_descending.empty() && are_descending[0]);
  if (are_descending.size() == count) return are_descending;
  raise<ValueError>("sort_by: there are {} keys, but {} directions", count, are_descending.size());
}

Table Table::tail(std::int64_t count) const {
  const std::int64_t first =
      count >= 0 ? rows() - std::min(count, rows()) : -std::max(count, -rows());
  return with_each_column(*this, [&](const Array<>& values) { return values(slice(first, {})); });
}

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
  return detail::rows_at(*this, flatnonzero(condition));
}

Table Table::sort_by(const std::vector<std::string>& names,
                     const detail::SortOptions& options) const {
  if (names.empty()) throw ValueError("Table::sort_by: no column is named; name at least one");
  const std::vector<bool> descends = options.descending.for_keys(names.size());
  Array<std::int64_t> order;
  for (const std::string& name : names | std::views::reverse) {
    const Column& column = find(name);
    if (detail::is_complex(column.values.dtype()))
      detail::raise<TypeError>("Table::sort_by: column \"{}\" is complex, and has no order", name);
    const bool is_first = &name == &names.back();
    const Array<> keys = sort_keys(column);
    const Array<std::int64_t> next = argsort(is_first ? keys : detail::looked_up(keys, order),
                                             {.descending = descends[&name - names.data()]});
    order = is_first ? next : detail::looked_up(order, next);
  }
  eval(order);
  return detail::rows_at(*this, order);
}

}  // namespace onepass
