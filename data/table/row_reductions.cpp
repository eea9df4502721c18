#include <algorithm>
#include <onepass/math.hpp>
#include <onepass/table.hpp>

#include "data/table/columns.hpp"
#include "frontend/array/nodes.hpp"

namespace onepass {
namespace {

using detail::Op;
using Columns = std::span<const detail::Column>;

Columns columns_for(const char* operation, const Table& table) {
  const Columns columns = detail::TableAccess::columns(table);
  if (columns.empty())
    detail::raise<ShapeError>("{}: the table has no columns; select at least one", operation);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].kind == ColumnKind::number) continue;
    detail::raise<TypeError>("{}: column \"{}\" is {}; select the columns of numbers", operation,
                             detail::TableAccess::names(table)[i], name_of(columns[i].type()));
  }
  return columns;
}

DType common_type(Columns columns) {
  const auto type_of = [](const detail::Column& column) { return node_of(column.values).type; };
  const auto is_alike = [&](const auto& column) { return type_of(column) == type_of(columns[0]); };
  if (std::ranges::all_of(columns, is_alike)) return type_of(columns[0]);
  std::vector<DType> types(columns.size());
  std::ranges::transform(columns, types.begin(), type_of);
  return detail::common_type(types);
}

/// Reduces a few columns from left to right, and more pairwise, so that rounding errors grow
/// slowly.
template <Op op>
Array<> reduce(Columns columns, DType type) {
  constexpr std::size_t few = 8;
  if (columns.size() > few) {
    const std::size_t half = detail::round_up(columns.size() / 2, few);
    return detail::apply_op<op>(reduce<op>(columns.first(half), type),
                                reduce<op>(columns.subspan(half), type));
  }
  if (columns.size() == 1) return in_type(columns[0].tagged(), type);
  const auto has_tag = [](const auto& column) { return column.number_tag != detail::Tag::none; };
  if (std::ranges::any_of(columns, has_tag)) {
    return detail::apply_op<op>(reduce<op>(columns.first(columns.size() - 1), type),
                                reduce<op>(columns.last(1), type));
  }
  std::array<detail::NodePtr, few> converted;
  std::array<detail::ArrayOperand, few> operands;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const detail::NodePtr& values = handle_of(columns[i].values);
    if (values->type != type) converted[i] = cast_node(values, type, values->target);
    operands[i].node = values->type != type ? &converted[i] : &values;
  }
  return Array<>(fold_operands(op, std::span(operands).first(columns.size())));
}

}  // namespace

Array<> row_sum(const Table& table) {
  const Columns columns = columns_for("row_sum", table);
  const DType type = detail::computed_type(common_type(columns));
  return reduce<Op::add>(columns, detail::is_unsigned(type)   ? DType::uint64
                                  : detail::is_integral(type) ? DType::int64
                                                              : type);
}

Array<> row_mean(const Table& table) {
  const Columns columns = columns_for("row_mean", table);
  const DType type = detail::computed_type(common_type(columns));
  Array<> sum = reduce<Op::add>(columns, detail::is_integral(type) ? DType::float64 : type);
  if (detail::part_of(type) == DType::float32)
    return std::move(sum) / static_cast<float>(columns.size());
  return std::move(sum) / static_cast<double>(columns.size());
}

Array<> row_min(const Table& table) {
  const Columns columns = columns_for("row_min", table);
  return reduce<Op::minimum>(columns, common_type(columns));
}

Array<> row_max(const Table& table) {
  const Columns columns = columns_for("row_max", table);
  return reduce<Op::maximum>(columns, common_type(columns));
}

}  // namespace onepass
