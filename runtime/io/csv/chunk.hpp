// A thread reads a chunk of rows at a time, small enough for its cache, and makes a piece of each
// column that is wanted.
#pragma once

#include <span>

#include "runtime/io/csv/conventions.hpp"
#include "runtime/io/csv/stretch.hpp"

namespace onepass::detail::csv {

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
  void load(const Context& context, std::int64_t begin, std::int64_t end);

  [[nodiscard]] std::size_t rows() const { return rows_.size(); }
  /// With its quotes and padding. At least 64 bytes after it can be read.
  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const {
    if (has_short_rows_ && column >= widths_[row]) [[unlikely]]
      return stretch_.text().substr(0, 0);
    return stretch_.cell(rows_[row] + column);
  }
  [[noreturn]] void refuse(std::size_t row, std::size_t column, const std::string& why) const;

 private:
  void check_width(const Context& context, std::size_t row) const;

  Stretch stretch_;
  std::vector<Stretch::CellNumber> rows_;
  bool has_short_rows_ = false;
  std::vector<std::uint32_t> widths_;
};

}  // namespace onepass::detail::csv
