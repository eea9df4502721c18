// What pandas notes of a frame's index in the footer.
#pragma once

#include <arrow/type_fwd.h>

#include <optional>
#include <string>
#include <vector>

namespace onepass::detail::inline data::parquet_format {

/// An index of evenly spaced integers, which is stored in no column.
struct RangeIndex {
  std::optional<std::string> name;
  std::int64_t start = 0;
  std::int64_t step = 1;
};

struct PandasIndex {
  /// The columns that hold its levels.
  std::vector<std::string> levels{};
  std::optional<RangeIndex> range{};
};

/// Empty for a file of another program, and if the note does not fit the file's rows.
PandasIndex pandas_index(const arrow::KeyValueMetadata* metadata, std::int64_t rows);

}  // namespace onepass::detail::inline data::parquet_format
