// Missing values of each kind of column, and rows that may not exist.
#include <algorithm>
#include <onepass/functions.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>

#include "data/table/columns.hpp"
#include "frontend/array/nodes.hpp"

namespace onepass::detail::inline data {
namespace {

/// The code of the empty text, which is added to the dictionary if it lacks it.
std::int32_t code_of_empty(Column& column) {
  const Dictionary& texts = *column.texts;
  const auto code = static_cast<std::int32_t>(std::ranges::find(texts, "") - texts.begin());
  if (code < std::ssize(texts)) return code;
  auto more = std::make_shared<Dictionary>(texts);
  more->emplace_back();
  column.texts = std::move(more);
  return code;
}

/// The rows where they exist, and any value elsewhere.
Column rows_or_any(const Column& column, const Positions& rows) {
  return column.values.size() > 0 ? rows_at(column, maximum(rows, 0))
                                  : blank_like(column, rows.size());
}

}  // namespace

Array<bool> missing_in(const Column& column) {
  if (column.kind == ColumnKind::text) {
    const auto code = std::ranges::find(*column.texts, "") - column.texts->begin();
    if (code < std::ssize(*column.texts))
      return (column.values == static_cast<int>(code)).as<bool>();
  } else if (column.tag() != Tag::none || !is_integral(column.values.dtype())) {
    return isnan(column.tagged()).as<bool>();
  }
  return Array<bool>(
      constant_node(DType::bool_, column.values.shape(), column.values.target(), false));
}

Column blank_like(const Column& column, std::int64_t rows) {
  Column blank = column.moved([&](const Array<>& values) {
    return Array<>(constant_node(values.dtype(), {rows}, values.target(), false));
  });
  if (blank.kind == ColumnKind::text) blank.texts = std::make_shared<Dictionary>(1);
  return blank;
}

Array<> exactly_as(const Array<>& values, DType type, std::string_view subject) {
  const DType own = values.dtype();
  if (is_integral(own) && size_of(own) == 8 && !is_integral(type)) {
    const Array<> plain = untagged(values);
    const Array<double> near = plain.astype<double>();
    const double beyond = is_signed(own) ? 0x1p63 : 0x1p64;
    if (any(near.astype(own) != plain || near >= beyond).item<bool>()) {
      raise<TypeError>(
          "{} would become float64, which cannot hold all its digits; convert it first, if that is "
          "meant",
          subject);
    }
  }
  return in_type(values, type);
}

Column missing_where(const Array<bool>& is_lost, Column column, std::string_view subject) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const DType type = column.values.dtype();
  if (column.kind == ColumnKind::text) {
    const std::int32_t empty = code_of_empty(column);
    column.values = where(is_lost, empty, column.values);
  } else if (may_hold_missing_time(column.tag())) {
    column.values = where(is_lost, missing_time, column.values);
  } else if (is_integral(type)) {
    const Array<> kept = where(is_lost, zeros_like(column.values), column.values);
    column.values = where(is_lost, nan, exactly_as(kept, DType::float64, subject));
    if (type == DType::bool_) column.number_tag = Tag::condition;
  } else {
    column.values = where(is_lost, nan, column.values).astype(type);
  }
  return column;
}

Column rows_or_missing(const Column& column, const Positions& rows, std::string_view subject) {
  Column found = rows_or_any(column, rows);
  // As integers that may be missing, they keep all their digits.
  if (found.kind == ColumnKind::number && found.tag() == Tag::none &&
      found.values.dtype() != DType::bool_ && widens(found.values.dtype(), DType::int64))
    found = Column::of(with_tag(found.values.astype<std::int64_t>(), Tag::integer));
  return missing_where(rows < 0, std::move(found), subject);
}

Column rows_or_nulls(const Column& column, const Positions& rows, std::string_view subject) {
  const Array<bool> is_lost = rows < 0;
  Column found = missing_where(is_lost, rows_or_any(column, rows), subject);
  if (may_hold_missing_time(found.tag()) || found.tag() == Tag::condition) return found;
  ColumnOrigin origin = found.origin != nullptr ? *found.origin : ColumnOrigin{};
  origin.nulls.emplace(origin.nulls ? *origin.nulls || is_lost : Array<>(is_lost));
  if (found.values.dtype() != column.values.dtype()) origin.integers = column.values.dtype();
  found.origin = std::make_shared<ColumnOrigin>(std::move(origin));
  return found;
}

}  // namespace onepass::detail::inline data
