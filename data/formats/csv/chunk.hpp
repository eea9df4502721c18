// A chunk is the rows that one thread reads in one go, few enough for its cache. The thread parses
// each wanted column of the chunk before it loads the next.
#pragma once

#include <span>

#include "data/formats/csv/conventions.hpp"
#include "data/formats/csv/tokenizer.hpp"

namespace onepass::detail::inline data::csv {

/// What the threads that read one partition of a file share.
struct Context {
  const OpenSource& file;
  const Layout& layout;
  const CsvOptions& options;
  /// Those of all files of the scan.
  Conventions& conventions;
};

/// A bump allocator for parsed chunks, whose memory is all freed together. The memory comes from
/// the host pool, to spare page faults.
class Arena {
 public:
  template <class T>
  std::span<T> allocate(std::size_t count) {
    return {static_cast<T*>(allocate_bytes(count * sizeof(T))), count};
  }

 private:
  void* allocate_bytes(std::size_t bytes);

  std::vector<std::shared_ptr<Memory>> blocks_;
  char* free_ = nullptr;
  std::size_t left_ = 0;
};

/// The rows of a byte range that count. Each row has a cell for every column.
class Chunk {
 public:
  /// A view of one column's cells, small enough to stay in registers.
  struct Column {
    /// The cell with its quotes and padding. At least 64 bytes after the cell can be read.
    std::string_view operator[](std::size_t row) const {
      if (widths != nullptr && index >= widths[row]) [[unlikely]]
        return {text, text};
      const std::uint32_t* start = starts + rows[row] + index;
      return {text + start[0], start[1] - start[0] - 1};
    }

    const char* text;
    const std::uint32_t* starts;
    const Tokenizer::CellNumber* rows;
    /// The number of cells in each row. Null unless rows may be short.
    const std::uint32_t* widths;
    std::size_t index;
  };

  void load(const Context& context, std::int64_t begin, std::int64_t end);

  [[nodiscard]] std::size_t rows() const { return rows_.size(); }
  [[nodiscard]] Column column(std::size_t index) const {
    return {tokenizer_.text().begin(), tokenizer_.cell_starts(), rows_.data(),
            has_short_rows_ ? widths_.data() : nullptr, index};
  }
  /// Throws a `ParseError` that points at the cell. If the cell is not UTF-8, that is the reason.
  [[noreturn]] void refuse(std::size_t row, std::size_t column, const std::string& why) const;

 private:
  void check_width(const Context& context, std::size_t row) const;

  Tokenizer tokenizer_;
  /// The first cell of each row.
  std::vector<Tokenizer::CellNumber> rows_;
  bool has_short_rows_ = false;
  std::vector<std::uint32_t> widths_;
};

}  // namespace onepass::detail::inline data::csv
