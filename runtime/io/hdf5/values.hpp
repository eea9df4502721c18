// From the bytes of cells to the values of a column.
#pragma once

#include <deque>
#include <unordered_map>

#include "runtime/io/columns.hpp"
#include "runtime/io/hdf5/stored_column.hpp"

namespace onepass::detail::hdf5 {

/// Numbers texts in the order in which it first sees them.
class TextCodes {
 public:
  std::int32_t code_of(std::string_view text);
  std::shared_ptr<const Dictionary> finish();

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, std::int32_t> codes_;
};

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
  std::unique_ptr<TextCodes> codes_;
};

/// The levels at these positions.
HostColumn looked_up(const HostColumn& positions, HostColumn levels);

/// As text, or as wider numbers if that changes no value. Otherwise as it is.
HostColumn converted(HostColumn column, ColumnType type);

std::string text_at(const HostColumn& column, std::int64_t row);

}  // namespace onepass::detail::hdf5
