#include "data/table/columns.hpp"

#include <onepass/arrange.hpp>
#include <onepass/create.hpp>
#include <onepass/eval.hpp>

#include "data/table/text_coder.hpp"
#include "frontend/array/eager.hpp"
#include "frontend/array/nodes.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline data {
namespace {

std::shared_ptr<const ColumnOrigin> joined_origin(std::span<const Table> tables, std::size_t i) {
  ColumnOrigin joined;
  bool has_nulls = false;
  std::vector<Array<>> nulls;
  for (const Table& table : tables) {
    const Column& column = TableAccess::columns(table)[i];
    const ColumnOrigin own = column.origin != nullptr ? *column.origin : ColumnOrigin{};
    if (!joined.zone) joined.zone = own.zone;
    if (&table == tables.data()) joined.integers = own.integers;
    if (own.integers != joined.integers) joined.integers.reset();
    has_nulls |= own.nulls.has_value();
    nulls.push_back(own.nulls.value_or(zeros<bool>({table.rows()}).to(column.values.target())));
  }
  if (has_nulls) joined.nulls = concatenate(nulls);
  if (!has_nulls && !joined.zone) return nullptr;
  return std::make_shared<ColumnOrigin>(std::move(joined));
}

}  // namespace

std::string_view name_of(ColumnType type) {
  if (type.kind == ColumnKind::number) return ir::name_of(type.type);
  if (type.kind == ColumnKind::text) return "text";
  return type.kind == ColumnKind::time ? "time" : "duration";
}

Column Column::of(Array<> array) {
  const Tag tag = tag_of(array);
  Column column{Array<>(std::move(handle_of(array)))};
  if (tag == Tag::time || tag == Tag::duration) {
    column.kind = tag == Tag::time ? ColumnKind::time : ColumnKind::duration;
  } else {
    column.number_tag = tag;
  }
  return column;
}

Tag Column::tag() const {
  if (!is_temporal(kind)) return number_tag;
  return kind == ColumnKind::time ? Tag::time : Tag::duration;
}

Column Column::moved(FunctionRef<Array<>(const Array<>&)> move) const {
  Column column{move(values), kind, texts, origin, number_tag};
  if (origin == nullptr) return column;
  if (const std::optional<Array<>>& nulls = origin->nulls) {
    column.origin =
        std::make_shared<ColumnOrigin>(ColumnOrigin{move(*nulls), origin->zone, origin->integers});
  }
  return column;
}

Table table_of(HostColumns columns, Target target) {
  Table table;
  for (HostColumn& column : columns.columns) {
    const Array<> values(
        array_from(std::move(column.memory), column.type.type, {columns.rows}, target));
    Column made{values, column.type.kind, std::move(column.texts), column.origin,
                column.number_tag};
    if (made.origin != nullptr) made = made.moved([&](const Array<>& a) { return a.to(target); });
    TableAccess::set(table, column.name, std::move(made));
  }
  return table;
}

HostColumns host_columns(const Table& table) {
  eval(table);
  HostColumns result{table.rows()};
  for (const Column& column : TableAccess::columns(table)) {
    const NodePtr rows = dense(handle_of(column.values));
    result.columns.push_back({TableAccess::names(table)[result.columns.size()], column.type(),
                              rows->buffer->in(nullptr, rows->target.stream()), column.texts, false,
                              column.number_tag, column.origin});
  }
  return result;
}

Table concatenate_rows(std::span<const Table> tables) {
  if (tables.size() == 1) return tables[0];
  const std::span<const std::string> names = TableAccess::names(tables[0]);
  Table all;
  for (std::size_t i = 0; i < names.size(); ++i) {
    TextCoder coder;
    std::vector<Array<>> parts;
    for (const Table& table : tables) {
      const Column& column = TableAccess::columns(table)[i];
      parts.push_back(
          column.texts != nullptr
              ? Array<>(make_lookup(Array(coder.codes_of(*column.texts)).to(column.values.target()),
                                    column.values))
              : column.tagged());
    }
    Column joined = Column::of(concatenate(parts));
    eval(joined.values);
    joined.kind = TableAccess::columns(tables[0])[i].kind;
    if (joined.kind == ColumnKind::text) joined.texts = coder.finish();
    joined.origin = joined_origin(tables, i);
    TableAccess::set(all, names[i], std::move(joined));
  }
  return all;
}

}  // namespace onepass::detail::inline data
