#include "data/dataset/partial.hpp"

#include <algorithm>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>

#include "data/table/columns.hpp"
#include "frontend/array/eager.hpp"
#include "frontend/array/nodes.hpp"
#include "ir/core/arithmetic.hpp"
#include "ir/core/strict_floats.hpp"
#include "ir/planner/float_reducers.hpp"
#include "runtime/device/host_memory.hpp"

namespace onepass::detail::inline data {

std::string_view AggregateSpec::name() const {
  constexpr std::array<std::string_view, 6> names{"sum", "min", "max", "mean", "count", "count"};
  return names.at(static_cast<std::size_t>(kind));
}

namespace datasets {
namespace {

using enum AggregateSpec::Kind;

Array<> folded(Fold fold, const Array<>& values) {
  return make_reduction(fold, values, Axes::all(), {});
}

Column column_of(const Table& table, const std::string& name) {
  return TableAccess::columns(table.select({name}))[0];
}

/// Counts the cells that are not missing. Gives nothing if the column's type has no missing value.
std::optional<Array<>> count_present(const Column& column) {
  const Array<>& values = column.values;
  if (may_hold_missing_time(column.tag()))
    return folded(Fold::count_nonzero, values != missing_time);
  if (column.kind == ColumnKind::text) {
    const auto blank = std::ranges::find(*column.texts, "") - column.texts->begin();
    return folded(Fold::count_nonzero, values != static_cast<std::int32_t>(blank));
  }
  if (is_integral(values.dtype())) return std::nullopt;
  return folded(Fold::count_nonzero, values == values);  // NOLINT(misc-redundant-expression)
}

/// The least or greatest of times and the like. The missing one is the least int64, so `max` skips
/// it and `min` does not. Subtracting 1 wraps it to the greatest, which reverses that.
Array<> extreme_time(const AggregateSpec& spec, const Array<>& values) {
  const Fold fold = spec.kind == min ? Fold::min : Fold::max;
  return spec.skips_missing == (spec.kind == min) ? folded(fold, values - 1) + 1
                                                  : folded(fold, values);
}

template <class T>
T pick(const AggregateSpec& spec, Tag tag, T a, T b) {
  const auto is_missing = [&](T value) {
    if constexpr (std::is_same_v<T, std::int64_t>) {
      return may_hold_missing_time(tag) && value == missing_time;
    } else {
      return std::isnan(value);
    }
  };
  if (is_missing(a) || is_missing(b)) return is_missing(a) == spec.skips_missing ? b : a;
  return spec.kind == min ? std::min(a, b) : std::max(a, b);
}

Bits add_reals(Bits a, Bits b) { return to_bits(from_bits<double>(a) + from_bits<double>(b)); }

std::int64_t add_or_missing(std::int64_t a, std::int64_t b) {
  std::int64_t total = 0;
  const bool is_lost =
      a == missing_time || b == missing_time || __builtin_add_overflow(a, b, &total);
  return is_lost ? missing_time : total;
}

Array<> array_of(const Scalar& scalar, Target target) {
  const std::shared_ptr<Memory> memory = allocate_host(size_of(scalar.type));
  const int part = size_of(part_of(scalar.type));
  std::memcpy(memory->data, &scalar.bits, part);
  if (is_complex(scalar.type))
    std::memcpy(static_cast<char*>(memory->data) + part, &scalar.imaginary_bits, part);
  return Array<>(array_from(memory, scalar.type, Shape{}, target));
}

}  // namespace

PendingPartial::PendingPartial(const AggregateSpec& spec, const Table& table)
    : known_{.rows = table.rows(), .present = table.rows()} {
  if (spec.kind == rows) return;
  const Column column = column_of(table, spec.column);
  known_.column = column.type();
  known_.tag = column.tag();
  if (spec.kind == count || (spec.kind == mean && spec.skips_missing))
    present_ = count_present(column);
  if (spec.kind == count) return;

  const bool adds = spec.kind == sum || spec.kind == mean;
  if (column.kind == ColumnKind::text || (adds && column.kind == ColumnKind::time)) {
    const bool may_be_stray =
        column.kind == ColumnKind::text && !spec.pipeline.source->states_types;
    raise<TypeError>(
        R"(Dataset::{}: column "{}" is {}; make numbers of it in map_partitions{})", spec.name(),
        spec.column, name_of(column.type()),
        may_be_stray ? ", or give it a type in CsvOptions::types to find the cell that is no number"
                     : "");
  }
  const DType type = column.values.dtype();
  const bool has_missing_time = may_hold_missing_time(column.tag());
  const bool skips_nan = spec.skips_missing && (!is_integral(type) || has_missing_time);
  if (adds) {
    const DType wide = is_complex(type)                         ? DType::complex128
                       : is_floating(type) || spec.kind == mean ? DType::float64
                                                                : type;
    const Fold fold = skips_nan ? Fold::nansum : Fold::sum;
    const Array<> values = wide == type ? column.tagged() : column.tagged().astype(wide);
    if (type == DType::float64) {
      // Otherwise a partition's sum might overflow, although the whole column's does not.
      const Array<> is_huge = abs(values) > huge_addend;
      value_ = folded(fold, where(is_huge, 0.0, values));
      huge_ = folded(Fold::sum, where(is_huge, values, 0.0) * (1 / huge_unit));
    } else {
      value_ = folded(fold, values);
    }
  } else if (table.rows() > 0) {
    const Fold fold = spec.kind == min ? (skips_nan ? Fold::nanmin : Fold::min)
                                       : (skips_nan ? Fold::nanmax : Fold::max);
    value_ = has_missing_time ? extreme_time(spec, column.values) : folded(fold, column.values);
  }
}

void PendingPartial::list_arrays(std::vector<const ArrayBase*>& arrays) const {
  if (value_) arrays.push_back(&*value_);
  if (huge_) arrays.push_back(&*huge_);
  if (present_) arrays.push_back(&*present_);
}

Partial PendingPartial::read() const {
  Partial partial = known_;
  if (value_) partial.value = read_element(node_of(*value_), 0);
  if (huge_) partial.huge = huge_->item<double>();
  if (present_) partial.present = present_->item<std::int64_t>();
  return partial;
}

void merge(const AggregateSpec& spec, Partial& total, const Partial& next) {
  const StrictFloats strict;
  if (next.rows == 0) return;
  if (total.rows == 0) {
    total = next;
    return;
  }
  if (next.column != total.column) {
    raise<TypeError>(R"(Dataset::{}: column "{}" is {} in one partition and {} in another; have )"
                     "map_partitions give it one type",
                     spec.name(), spec.column, name_of(total.column), name_of(next.column));
  }
  if (total.tag != next.tag) total.tag = is_integral(total.column.type) ? Tag::integer : Tag::none;
  total.rows += next.rows;
  total.present += next.present;
  total.huge += next.huge;
  Scalar& value = total.value;
  if (spec.kind == min || spec.kind == max) {
    value.bits = visit_real(value.type, [&]<class T>(T) {
      return to_bits(
          pick(spec, total.tag, from_bits<T>(value.bits), from_bits<T>(next.value.bits)));
    });
  } else if (spec.kind == sum && may_hold_missing_time(total.tag)) {
    value = add_or_missing(from_bits<std::int64_t>(value.bits),
                           from_bits<std::int64_t>(next.value.bits));
  } else if (is_integral(value.type)) {
    value.bits += next.value.bits;
  } else {
    value.bits = add_reals(value.bits, next.value.bits);
    value.imaginary_bits = add_reals(value.imaginary_bits, next.value.imaginary_bits);
  }
}

Array<> final_value(const AggregateSpec& spec, const Partial& total) {
  const StrictFloats strict;
  const Target target = spec.pipeline.target;
  if (spec.kind == count || spec.kind == rows) return array_of(total.present, target);
  Scalar value = total.value;
  if (spec.kind == min || spec.kind == max) {
    if (total.rows == 0) {
      raise<ShapeError>(R"(Dataset::{}: column "{}" has no rows; check count() first)", spec.name(),
                        spec.column);
    }
    return with_tag(array_of(value, target), total.tag);
  }
  value.type = result_of(spec.kind == sum ? Fold::sum : Fold::mean, total.column.type);
  if (is_integral(value.type)) return with_tag(array_of(value, target), total.tag);
  const double divisor = spec.kind == mean ? static_cast<double>(total.present) : 1;
  for (Bits* part : {&value.bits, &value.imaginary_bits}) {
    const double result = from_bits<double>(*part) / divisor + total.huge / divisor * huge_unit;
    *part = convert_bits(to_bits(result), DType::float64, part_of(value.type));
  }
  return array_of(value, target);
}

}  // namespace datasets
}  // namespace onepass::detail::inline data
