#include "data/formats/columnar/column_types.hpp"

#include <algorithm>
#include <cmath>

#include "data/table/columns.hpp"
#include "frontend/array/eager.hpp"
#include "ir/core/types.hpp"
#include "runtime/device/host_memory.hpp"

namespace onepass::detail::inline data::columnar {
namespace {

template <class T>
std::shared_ptr<Memory> filled(std::int64_t rows, T value) {
  std::shared_ptr<Memory> memory = allocate_host(rows * sizeof(T));
  std::fill_n(static_cast<T*>(memory->data), rows, value);
  return memory;
}

Array<> constant_mask(std::int64_t rows, bool value) {
  return Array<>(array_from(filled(rows, value), DType::bool_, {rows}, default_target()));
}

std::shared_ptr<Memory> widened_numbers(const HostColumn& column, std::int64_t rows, DType type) {
  std::shared_ptr<Memory> memory = allocate_host(rows * size_of(type));
  std::array<long double, 256> block{};
  for (std::int64_t begin = 0; begin < rows; begin += std::ssize(block)) {
    const std::int64_t count = std::min(std::ssize(block), rows - begin);
    visit_real(column.type.type, [&]<class T>(T) {
      const T* from = static_cast<const T*>(column.memory->data) + begin;
      for (std::int64_t i = 0; i < count; ++i) block[i] = static_cast<long double>(from[i]);
    });
    visit_real(type, [&]<class T>(T) {
      T* to = static_cast<T*>(memory->data) + begin;
      for (std::int64_t i = 0; i < count; ++i) {
        to[i] = static_cast<T>(block[i]);
        if (static_cast<long double>(to[i]) == block[i] || std::isnan(block[i])) continue;
        raise<TypeError>(
            "column \"{}\" has {:.0f}, which would lose digits as the {} that nulls or other files "
            "need",
            printable(column.name), block[i], ir::name_of(type));
      }
    });
  }
  return memory;
}

}  // namespace

void StoredTypes::add(const std::string& name, ColumnType type) {
  const std::lock_guard lock(mutex_);
  std::vector<ColumnType>& seen = types_[name];
  if (std::ranges::count(seen, type) == 0) seen.push_back(type);
}

std::optional<ColumnType> StoredTypes::common(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = types_.find(name);
  if (found == types_.end()) return std::nullopt;
  const ColumnKind kind = found->second[0].kind;
  std::vector<DType> types;
  for (const ColumnType each : found->second) {
    if (each.kind != kind) return std::nullopt;
    types.push_back(each.type);
  }
  return ColumnType{kind, common_type(types)};
}

HostColumn null_column(const std::string& name, std::optional<ColumnType> stored,
                       std::int64_t rows) {
  const ColumnType type = stored && !widens_for_nulls(*stored) ? *stored : ColumnType{};
  if (is_temporal(type.kind)) return {name, type, filled(rows, missing_time)};
  HostColumn column{name, type, nullptr};
  if (type.kind == ColumnKind::text) {
    column.memory = filled<std::int32_t>(rows, 0);
    column.texts = std::make_shared<const Dictionary>(1);
  } else {
    column.memory = visit_real(
        type.type, [&]<class T>(T) { return filled(rows, std::numeric_limits<T>::quiet_NaN()); });
  }
  column.origin = std::make_shared<ColumnOrigin>(ColumnOrigin{.nulls = constant_mask(rows, true)});
  return column;
}

HostColumn conformed(HostColumn column, std::int64_t rows, ColumnType type,
                     std::optional<ColumnType> stored) {
  if (column.type.kind != ColumnKind::number || type.kind != ColumnKind::number) return column;
  if (column.type != type) column.memory = widened_numbers(column, rows, type.type);
  column.type = type;
  if (type.type != DType::float64) return column;

  ColumnOrigin origin{.nulls = column.origin != nullptr ? column.origin->nulls : std::nullopt};
  const bool is_bool = stored && stored->type == DType::bool_;
  column.number_tag = is_bool ? Tag::condition : Tag::none;
  if (stored && widens_for_nulls(*stored) && !is_bool) {
    origin.integers = stored->type;
    if (!origin.nulls) origin.nulls = constant_mask(rows, false);
  }
  column.origin = origin.nulls ? std::make_shared<ColumnOrigin>(std::move(origin)) : nullptr;
  return column;
}

}  // namespace onepass::detail::inline data::columnar
