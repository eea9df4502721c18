// A thread reads a chunk of rows at a time, small enough for its cache, and makes a piece of each
// column that is wanted.
#pragma once

#include <span>

#include "data/formats/csv/conventions.hpp"
#include "data/formats/csv/stretch.hpp"

namespace onepass::detail::inline data::csv {

/// What all the threads that read some part of a file share.
struct Context {
  const OpenSource& file;
  const Layout& layout;
  const CsvOptions& options;
  Conventions& conventions;
};

/// Memory for pieces, which is all freed together. It comes from the pool, to spare page faults.
class Arena {
 public:
  template <class T>
  std::span<T> take(std::size_t count) {
    return {static_cast<T*>(take_bytes(count * sizeof(T))), count};
  }

 private:
  void* take_bytes(std::size_t bytes);

  std::vector<std::shared_ptr<Memory>> blocks_;
  char* free_ = nullptr;
  std::size_t left_ = 0;
};

/// The rows that are not blank, each with a cell for every column.
class Chunk {
 public:
  /// All that it takes to find a column's cells, to be kept in registers.
  struct Column {
    /// With its quotes and padding. At least 64 bytes after it can be read.
    std::string_view operator[](std::size_t row) const {
      if (widths != nullptr && index >= widths[row]) [[unlikely]]
        return {text, text};
      const std::uint32_t* start = starts + rows[row] + index;
      return {text + start[0], start[1] - start[0] - 1};
    }

    const char* text;
    const std::uint32_t* starts;
    const Stretch::CellNumber* rows;
    /// Null unless rows may be short.
    const std::uint32_t* widths;
    std::size_t index;
  };

  void load(const Context& context, std::int64_t begin, std::int64_t end);

  [[nodiscard]] std::size_t rows() const { return rows_.size(); }
  [[nodiscard]] Column column(std::size_t index) const {
    return {stretch_.text().begin(), stretch_.cell_starts(), rows_.data(),
            has_short_rows_ ? widths_.data() : nullptr, index};
  }
  [[noreturn]] void refuse(std::size_t row, std::size_t column, const std::string& why) const;

 private:
  void check_width(const Context& context, std::size_t row) const;

  Stretch stretch_;
  std::vector<Stretch::CellNumber> rows_;
  bool has_short_rows_ = false;
  std::vector<std::uint32_t> widths_;
};

}  // namespace onepass::detail::inline data::csv
