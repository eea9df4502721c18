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

std::shared_ptr<const ColumnOrigin> joined_origin(std::span<const Column> columns) {
  ColumnOrigin joined;
  bool has_nulls = false;
  std::vector<Array<>> nulls;
  std::vector<DType> types;
  for (const Column& column : columns) {
    const ColumnOrigin own = column.origin != nullptr ? *column.origin : ColumnOrigin{};
    if (!joined.zone) joined.zone = own.zone;
    types.push_back(own.integers.value_or(column.values.dtype()));
    has_nulls |= own.nulls.has_value();
    nulls.push_back(
        own.nulls.value_or(zeros<bool>({column.values.size()}).to(column.values.target())));
  }
  if (has_nulls) joined.nulls = concatenate(nulls);
  const auto stands_for_integers = [](const Column& column) {
    return column.origin != nullptr && column.origin->integers;
  };
  if (std::ranges::any_of(columns, stands_for_integers) && is_integral(common_type(types)))
    joined.integers = common_type(types);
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

Array<> recoded(const Column& column, TextCoder& coder) {
  const Array<std::int32_t> codes(coder.codes_of(*column.texts));
  if (column.values.size() == 0) return column.values;
  return looked_up(codes.to(column.values.target()), column.values);
}

Column concatenate_columns(std::span<const Column> columns, std::string_view subject) {
  std::vector<DType> types;
  for (const Column& column : columns) {
    if (column.kind != columns[0].kind) {
      raise<TypeError>("{} is {} in one table, and {} in another", subject,
                       name_of(columns[0].type()), name_of(column.type()));
    }
    types.push_back(column.values.dtype());
  }
  const DType type = common_type(types);
  TextCoder coder;
  std::vector<Array<>> parts;
  for (const Column& column : columns) {
    // A bool is left to `concatenate`, which makes a condition of it beside one.
    const bool stays = column.values.dtype() == DType::bool_;
    parts.push_back(column.texts != nullptr ? recoded(column, coder)
                    : stays                 ? column.values
                                            : exactly_as(column.tagged(), type, subject));
  }
  Column joined = Column::of(concatenate(parts));
  eval(joined.values);
  joined.kind = columns[0].kind;
  if (joined.kind == ColumnKind::text) joined.texts = coder.finish();
  joined.origin = joined_origin(columns);
  return joined;
}

Table concatenate_rows(std::span<const Table> tables) {
  if (tables.size() == 1) return tables[0];
  const std::span<const std::string> names = TableAccess::names(tables[0]);
  Table all;
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::vector<Column> parts;
    for (const Table& table : tables) parts.push_back(TableAccess::columns(table)[i]);
    TableAccess::set(
        all, names[i],
        concatenate_columns(parts, fmt::format("concatenate: column \"{}\"", names[i])));
  }
  return all;
}

Target target_of(const Table& table) {
  const std::span<const Column> columns = TableAccess::columns(table);
  return columns.empty() ? default_target() : columns[0].values.target();
}

Positions first_positions(std::int64_t count, Target target) {
  return Positions(count > 0 ? index_node(count, target) : empty_node(DType::int64, {0}, target));
}

Positions repeated(std::int64_t value, std::int64_t count, Target target) {
  return Positions(constant_node(DType::int64, {count}, target, value));
}

}  // namespace onepass::detail::inline data
