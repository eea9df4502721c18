// From the bytes of cells to the values of a column.
#pragma once

#include "data/table/host_columns.hpp"
#include "data/formats/hdf5/stored_column.hpp"
#include "data/table/text_coder.hpp"

namespace onepass::detail::inline data::hdf5 {

class ColumnDecoder {
 public:
  ColumnDecoder(const StoredColumn& stored, std::int64_t rows);

  /// Where the dataset's rows can be put just as they are, or null if they need `decode`.
  [[nodiscard]] std::byte* place_for_rows() const;
  /// Threads may decode different rows at once, unless they are text.
  void decode(const std::byte* rows, std::int64_t first, std::int64_t count);
  HostColumn finish();

 private:
  const StoredColumn* stored_;
  HostColumn column_;
  std::unique_ptr<TextCoder> codes_;
};

/// The levels at these positions.
HostColumn looked_up(const HostColumn& positions, HostColumn levels);

/// As text, or as wider numbers if that changes no value. Otherwise as it is.
HostColumn converted(HostColumn column, ColumnType type);

std::string text_at(const HostColumn& column, std::int64_t row);

}  // namespace onepass::detail::inline data::hdf5
