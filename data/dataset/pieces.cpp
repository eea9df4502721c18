#include "data/dataset/pieces.hpp"

#include <algorithm>
#include <onepass/arrange.hpp>
#include <unordered_map>

namespace onepass::detail::inline data::datasets {
namespace {

Table with_each(const Table& table, FunctionRef<Column(const Column&)> change) {
  Table result;
  const std::string* name = TableAccess::names(table).data();
  for (const Column& column : TableAccess::columns(table))
    TableAccess::set(result, *name++, change(column));
  return result;
}

Column with_used_texts(Column column) {
  if (column.texts == nullptr || column.values.size() == 0) return column;
  std::vector<std::int32_t> codes = column.values.to_vector<std::int32_t>();
  std::unordered_map<std::int32_t, std::int32_t> new_codes;
  auto used = std::make_shared<Dictionary>();
  for (std::int32_t& code : codes) {
    const auto [entry, is_new] = new_codes.try_emplace(code, used->size());
    if (is_new) used->push_back((*column.texts)[code]);
    code = entry->second;
  }
  column.values = Array(codes).to(column.values.target());
  column.texts = std::move(used);
  return column;
}

}  // namespace

Table only(const Table& table, const Names& names) {
  std::vector<std::string> kept = table.names();
  std::erase_if(kept, [&](const std::string& name) { return !names.contains(name); });
  if (kept.empty() && !TableAccess::names(table).empty())
    kept.push_back(TableAccess::names(table)[0]);
  return table.select(kept);
}

Table without_rows(const Table& table) {
  return with_each(table, [](const Column& column) {
    Column empty = column.moved([](const Array<>& values) {
      return Array<>(empty_node(values.dtype(), {0}, values.target()));
    });
    if (empty.texts != nullptr) empty.texts = std::make_shared<Dictionary>(1);
    return empty;
  });
}

Table rows_between(const Table& table, std::int64_t begin, std::int64_t end) {
  if (begin == 0 && end >= table.rows()) return table;
  return with_each(table, [&](const Column& column) {
    return column.moved([&](const Array<>& values) { return values(slice(begin, end)); });
  });
}

Table detached(const Table& table) {
  if (table.rows() == 0) return without_rows(table);
  const Positions all = first_positions(table.rows(), target_of(table));
  const Table copy = rows_at(table, all);
  eval(copy);
  return with_each(copy, [](const Column& column) {
    if (column.origin != nullptr) {
      if (const std::optional<Array<>>& nulls = column.origin->nulls) eval(*nulls);
    }
    return with_used_texts(column);
  });
}

Table appended(const Table& earlier, const Table& later) {
  if (earlier.rows() == 0) return later;
  if (later.rows() == 0) return earlier;
  return concatenate_rows(std::array{earlier, later});
}

std::int64_t bytes_in(const Table& table) {
  std::int64_t bytes = 0;
  for (const Column& column : TableAccess::columns(table)) {
    bytes += table.rows() * size_of(column.values.dtype());
    if (column.texts == nullptr) continue;
    for (const std::string& text : *column.texts)
      bytes += std::ssize(text) + std::int64_t{sizeof(std::string)};
  }
  return bytes;
}

std::int64_t rows_within(const Table& table, std::int64_t bytes) {
  constexpr std::int64_t fewest = 64;
  const std::int64_t each = 1 + bytes_in(table) / std::max<std::int64_t>(table.rows(), 1);
  return std::max(fewest, bytes / each);
}

std::string scratch_name(std::string_view purpose) { return fmt::format("<onepass {}>", purpose); }

std::string in_backquotes(std::string_view name) {
  std::string text = "`";
  for (const char each : name) text.append(each == '`' ? 2 : 1, each);
  return text + '`';
}

}  // namespace onepass::detail::inline data::datasets
