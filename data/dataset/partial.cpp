#include "data/dataset/partial.hpp"

#include <algorithm>
#include <onepass/operators.hpp>
#include <onepass/reduce.hpp>

#include "data/table/columns.hpp"
#include "frontend/array/eager.hpp"
#include "frontend/array/nodes.hpp"
#include "ir/core/arithmetic.hpp"
#include "ir/core/strict_floats.hpp"
#include "runtime/device/host_memory.hpp"

namespace onepass::detail::inline data {

std::string_view Question::name() const {
  constexpr std::array<std::string_view, 6> names{"sum", "min", "max", "mean", "count", "count"};
  return names.at(static_cast<std::size_t>(kind));
}

namespace datasets {
namespace {

using enum Question::Kind;

Array<> folded(Fold fold, const Array<>& values) {
  return Array<>(make_reduction(fold, values, Axes::all(), {}));
}

Column column_of(const Table& table, const std::string& name) {
  return TableAccess::columns(table.select({name}))[0];
}

/// Nothing if no cell can be missing.
std::optional<Array<>> count_present(const Column& column) {
  const Array<>& values = column.values;
  if (column.kind == ColumnKind::time) return folded(Fold::count_nonzero, values != missing_time);
  if (column.kind == ColumnKind::text) {
    const auto blank = std::ranges::find(*column.texts, "") - column.texts->begin();
    return folded(Fold::count_nonzero, values != static_cast<std::int32_t>(blank));
  }
  if (is_integral(values.dtype())) return std::nullopt;
  return folded(Fold::count_nonzero, values == values);  // NOLINT(misc-redundant-expression)
}

/// The missing time is the least. Taking 1 away wraps it round to the greatest, where `min` passes
/// it over and `max` does not.
bool shifts_times(const Question& question, ColumnType type) {
  return type.kind == ColumnKind::time && question.skips_missing == (question.kind == min);
}

template <class T>
T pick(const Question& question, T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) == question.skips_missing ? b : a;
  }
  return question.kind == min ? std::min(a, b) : std::max(a, b);
}

Bits add_reals(Bits a, Bits b) { return to_bits(from_bits<double>(a) + from_bits<double>(b)); }

Array<> array_of(const Scalar& scalar, Target target) {
  const std::shared_ptr<Memory> memory = allocate_host(size_of(scalar.type));
  const int part = size_of(part_of(scalar.type));
  std::memcpy(memory->data, &scalar.bits, part);
  if (is_complex(scalar.type))
    std::memcpy(static_cast<char*>(memory->data) + part, &scalar.imaginary_bits, part);
  return Array<>(array_from(memory, scalar.type, Shape{}, target));
}

}  // namespace

PendingPartial::PendingPartial(const Question& question, const Table& table)
    : known_{.rows = table.rows(), .present = table.rows()} {
  if (question.kind == rows) return;
  const Column column = column_of(table, question.column);
  known_.column = column.type();
  if (question.kind == count || (question.kind == mean && question.skips_missing))
    present_ = count_present(column);
  if (question.kind == count) return;

  const bool adds = question.kind == sum || question.kind == mean;
  if (column.kind == ColumnKind::text || (adds && column.kind == ColumnKind::time)) {
    const bool may_be_stray =
        column.kind == ColumnKind::text && !question.recipe.source->states_types;
    raise<TypeError>(
        R"(Dataset::{}: column "{}" is {}; make numbers of it in map_partitions{})",
        question.name(), question.column, name_of(column.type()),
        may_be_stray ? ", or give it a type in CsvOptions::types to find the cell that is no number"
                     : "");
  }
  const DType type = column.values.dtype();
  const bool skips_nan = question.skips_missing && !is_integral(type);
  if (adds) {
    const DType wide = is_complex(type)                             ? DType::complex128
                       : is_floating(type) || question.kind == mean ? DType::float64
                                                                    : type;
    value_ = folded(skips_nan ? Fold::nansum : Fold::sum, column.values.astype(wide));
  } else if (table.rows() > 0) {
    const Fold fold = question.kind == min ? (skips_nan ? Fold::nanmin : Fold::min)
                                           : (skips_nan ? Fold::nanmax : Fold::max);
    value_ =
        folded(fold, shifts_times(question, known_.column) ? column.values - 1 : column.values);
  }
}

void PendingPartial::list_arrays(std::vector<const ArrayBase*>& arrays) const {
  if (value_) arrays.push_back(&*value_);
  if (present_) arrays.push_back(&*present_);
}

Partial PendingPartial::read() const {
  Partial partial = known_;
  if (value_) partial.value = read_element(node_of(*value_), 0);
  if (present_) partial.present = present_->item<std::int64_t>();
  return partial;
}

void merge(const Question& question, Partial& total, const Partial& next) {
  const StrictFloats strict;
  if (next.rows == 0) return;
  if (total.rows == 0) {
    total = next;
    return;
  }
  if (next.column != total.column) {
    raise<TypeError>(R"(Dataset::{}: column "{}" is {} in one partition and {} in another; have )"
                     "map_partitions give it one type",
                     question.name(), question.column, name_of(total.column), name_of(next.column));
  }
  total.rows += next.rows;
  total.present += next.present;
  Scalar& value = total.value;
  if (question.kind == min || question.kind == max) {
    value.bits = visit_real(value.type, [&]<class T>(T) {
      return to_bits(pick(question, from_bits<T>(value.bits), from_bits<T>(next.value.bits)));
    });
  } else if (is_integral(value.type)) {
    value.bits += next.value.bits;
  } else {
    value.bits = add_reals(value.bits, next.value.bits);
    value.imaginary_bits = add_reals(value.imaginary_bits, next.value.imaginary_bits);
  }
}

Array<> answer(const Question& question, const Partial& total) {
  const StrictFloats strict;
  const Target target = question.recipe.target;
  if (question.kind == count || question.kind == rows) return array_of(total.present, target);
  Scalar value = total.value;
  if (question.kind == min || question.kind == max) {
    if (total.rows == 0) {
      raise<ShapeError>(R"(Dataset::{}: column "{}" has no rows; check count() first)",
                        question.name(), question.column);
    }
    if (shifts_times(question, total.column)) ++value.bits;
    return array_of(value, target);
  }
  value.type = result_of(question.kind == sum ? Fold::sum : Fold::mean, total.column.type);
  if (is_integral(value.type)) return array_of(value, target);
  const double divisor = question.kind == mean ? static_cast<double>(total.present) : 1;
  for (Bits* part : {&value.bits, &value.imaginary_bits}) {
    *part = convert_bits(to_bits(from_bits<double>(*part) / divisor), DType::float64,
                         part_of(value.type));
  }
  return array_of(value, target);
}

}  // namespace datasets
}  // namespace onepass::detail::inline data
