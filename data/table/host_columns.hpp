// Tables as file formats see them: plain columns in host memory.
#pragma once

#include <memory>
#include <onepass/column_kind.hpp>
#include <string>
#include <vector>

#include "frontend/array/tags.hpp"
#include "runtime/device/device.hpp"

namespace onepass::detail::inline data {

/// Distinct UTF-8 texts, in any order.
using Dictionary = std::vector<std::string>;

constexpr bool is_temporal(ColumnKind kind) {
  return kind == ColumnKind::time || kind == ColumnKind::duration;
}

/// Text has `int32` codes, and times and durations are `int64`.
struct ColumnType {
  ColumnKind kind = ColumnKind::number;
  DType type = DType::float64;

  bool operator==(const ColumnType&) const = default;
};

struct ColumnOrigin;

struct HostColumn {
  std::string name;
  ColumnType type;
  /// The elements, contiguous and with no spare bytes.
  std::shared_ptr<Memory> memory;
  std::shared_ptr<const Dictionary> texts{};
  /// The column is text only because all its cells are empty. Joined with other rows, those cells
  /// may turn out to be missing numbers.
  bool is_blank = false;
  /// These two are as in `Column`.
  Tag number_tag = Tag::none;
  std::shared_ptr<const ColumnOrigin> origin{};
};

struct HostColumns {
  std::int64_t rows = 0;
  std::vector<HostColumn> columns{};
};

}  // namespace onepass::detail::inline data
