#include "data/table/columns.hpp"

#include <onepass/arrange.hpp>
#include <onepass/eval.hpp>

#include "data/table/text_coder.hpp"
#include "frontend/array/eager.hpp"
#include "frontend/array/nodes.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline data {

std::string_view name_of(ColumnType type) {
  if (type.kind == ColumnKind::number) return ir::name_of(type.type);
  if (type.kind == ColumnKind::text) return "text";
  return type.kind == ColumnKind::time ? "time" : "duration";
}

Table table_of(HostColumns columns, Target target) {
  Table table;
  for (HostColumn& column : columns.columns) {
    const Array<> values(
        array_from(std::move(column.memory), column.type.type, {columns.rows}, target));
    TableAccess::set(table, column.name, {values, column.type.kind, std::move(column.texts)});
  }
  return table;
}

HostColumns host_columns(const Table& table) {
  eval(table);
  HostColumns result{table.rows()};
  for (const Column& column : TableAccess::columns(table)) {
    const NodePtr rows = dense(handle_of(column.values));
    result.columns.push_back({TableAccess::names(table)[result.columns.size()], column.type(),
                              rows->buffer->in(nullptr, rows->target.stream()), column.texts});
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
              : column.values);
    }
    const ColumnKind kind = TableAccess::columns(tables[0])[i].kind;
    TableAccess::set(
        all, names[i],
        {concatenate(parts), kind, kind == ColumnKind::text ? coder.finish() : nullptr});
  }
  return all;
}

}  // namespace onepass::detail::inline data
