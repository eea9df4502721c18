// Loads a byte range of a file, and finds where its rows and cells start.
//
// A quote counts only at the start of a cell, so 5" is plain text. CR and LF each end a row, which
// leaves a blank row within CRLF.
#pragma once

#include <algorithm>
#include <memory>
#include <string_view>

#include "data/formats/csv/source.hpp"
#include "runtime/device/device.hpp"

namespace onepass::detail::inline data::csv {

/// The delimiter of a file with one column.
inline constexpr char no_delimiter = '\n';

/// A growing buffer that is reused from one load to the next, and never initialised.
template <class T>
class Scratch {
 public:
  /// Makes room for `count` elements, and preserves the first `kept`.
  T* reserve(std::size_t count, std::size_t kept = 0);
  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

 private:
  std::shared_ptr<Memory> memory_;
  T* data_ = nullptr;
  std::size_t capacity_ = 0;
};

class Tokenizer {
 public:
  /// Cells are numbered through all rows. A row is identified by the number of its first cell.
  using CellNumber = std::uint32_t;

  /// With `is_last`, the last row needs no line end.
  void load(const OpenSource& file, std::int64_t begin, std::int64_t end, bool is_last);
  /// Finds the complete rows and their cells, from offset `first` of the text on.
  void split(char delimiter, std::size_t first = 0, bool is_in_quotes = false);

  /// At least 64 bytes after the text can be read.
  [[nodiscard]] std::string_view text() const { return {text_, size_}; }
  [[nodiscard]] std::size_t rows() const { return row_count_; }
  /// `row` may be `rows()`.
  [[nodiscard]] CellNumber first_cell(std::size_t row) const { return rows_.data()[row]; }
  [[nodiscard]] std::size_t width(std::size_t row) const {
    return first_cell(row + 1) - first_cell(row);
  }
  /// The cell with its quotes and padding.
  [[nodiscard]] std::string_view cell(std::size_t number) const {
    const std::uint32_t* starts = starts_.data() + number;
    return {text_ + starts[0], starts[1] - starts[0] - 1};
  }
  /// Offsets in `text()`. Each cell ends one byte before the next starts.
  [[nodiscard]] const std::uint32_t* cell_starts() const { return starts_.data(); }
  /// The cell's offset in the file.
  [[nodiscard]] std::int64_t offset_of_cell(std::size_t number) const {
    return std::min(end_, begin_ + starts_.data()[number]);
  }
  [[nodiscard]] std::int64_t offset_of_row(std::size_t row) const {
    return offset_of_cell(first_cell(row));
  }
  [[nodiscard]] bool is_blank(std::size_t row) const;

  /// Whether the rows stop at a quote that runs over a line end and then closes within a cell.
  [[nodiscard]] bool is_broken() const { return is_broken_; }
  /// Errors that point at the text after the last complete row.
  [[nodiscard]] ParseError open_quote() const;
  [[nodiscard]] OverLimit endless_row() const;

 private:
  friend struct Splitter;

  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
  Scratch<char> memory_;
  char* text_ = nullptr;
  std::size_t size_ = 0;
  Scratch<std::uint32_t> starts_;
  Scratch<CellNumber> rows_;
  std::size_t cell_count_ = 0;
  std::size_t row_count_ = 0;
  bool is_broken_ = false;
};

}  // namespace onepass::detail::inline data::csv
