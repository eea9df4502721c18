#include "data/formats/columnar/pruning.hpp"

#include <onepass/arrow.hpp>

#include "data/exchange/arrow_abi.hpp"
#include "data/formats/columnar/column_types.hpp"
#include "data/formats/row_filter.hpp"
#include "data/table/columns.hpp"

namespace onepass::detail::inline data::columnar {
namespace {

/// Bounds are few, so compiling a kernel for them would not pay.
constexpr Target bounds_target = Target::interpreter;

/// A null is read as NaN, a missing time or the empty text.
bool may_hold_for_null(const Conjunct& conjunct, ColumnKind kind) {
  if (kind != ColumnKind::text) return conjunct.op == Op::not_equal;
  const HostColumn min = null_column("min", ColumnType{kind, DType::int32}, 1);
  HostColumn max = min;
  max.name = "max";
  return may_hold(conjunct, table_of({1, {min, max}}, bounds_target))[0];
}

}  // namespace

std::vector<bool> ruled_out(const Reader& reader, std::size_t column, ColumnType stored,
                            ColumnType seen, const Conjunct& conjunct) {
  const std::vector<std::int64_t>& rows = reader.group_rows();
  std::vector<bool> is_out(rows.size(), false);
  // Bounds and counts of nulls say nothing of NaN.
  const bool may_have_nan = stored.kind == ColumnKind::number && !is_integral(stored.type);
  if (may_have_nan && conjunct.op == Op::not_equal) return is_out;

  bool keeps_nulls = true;
  try {
    keeps_nulls = may_hold_for_null(conjunct, stored.kind);
    arrow::Held<ArrowArrayStream> stream;
    const std::vector<int> groups = reader.export_bounds(column, stream.get());
    HostColumns bounds = host_columns(from_arrow(stream.get()));
    for (HostColumn& bound : bounds.columns)
      bound = conformed(std::move(bound), bounds.rows, seen, std::nullopt);
    const std::vector<bool> may = may_hold(conjunct, table_of(std::move(bounds), bounds_target));
    for (std::size_t i = 0; i < groups.size(); ++i) is_out[groups[i]] = !may[i];
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): bounds that no table holds are no use.
  }
  for (int group = 0; group < std::ssize(rows); ++group) {
    const std::optional<std::int64_t> nulls = reader.chunk(group, column).nulls;
    if (keeps_nulls && nulls != 0) is_out[group] = false;
    if (!keeps_nulls && nulls == rows[group]) is_out[group] = true;
  }
  return is_out;
}

}  // namespace onepass::detail::inline data::columnar
