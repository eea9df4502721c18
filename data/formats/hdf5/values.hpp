// From the bytes of cells to the values of a column.
#pragma once

#include "data/formats/hdf5/stored_column.hpp"
#include "data/table/host_columns.hpp"
#include "data/table/text_coder.hpp"

namespace onepass::detail::inline data::hdf5 {

class ColumnDecoder {
 public:
  ColumnDecoder(const StoredColumn& stored, std::int64_t rows);

  /// The buffer that the dataset's rows can be read straight into, or null if they need `decode`.
  [[nodiscard]] std::byte* place_for_rows() const;
  /// Threads may decode different rows at once, unless they are text.
  void decode(const std::byte* rows, std::int64_t first, std::int64_t count);
  /// `first_row` is where the rows start in the file, for messages.
  HostColumn finish(std::int64_t first_row);

 private:
  const StoredColumn* stored_;
  HostColumn column_;
  std::unique_ptr<TextCoder> codes_;
};

/// Decodes a categorical column: the value of `levels` at each position. A negative position is
/// missing.
HostColumn looked_up(const HostColumn& positions, HostColumn levels);

/// Converts the column to text, or to wider numbers if that changes no value. Otherwise returns it
/// unchanged.
HostColumn converted(HostColumn column, ColumnType type);

std::string text_at(const HostColumn& column, std::int64_t row);

}  // namespace onepass::detail::inline data::hdf5
