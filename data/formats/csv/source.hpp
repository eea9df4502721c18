// A file as UTF-8 text that can be read from any offset, whatever its encoding.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>

#include "data/formats/csv/spool.hpp"

namespace onepass::detail::inline data::csv {

/// An error at a byte offset and a column. Finding the line number means reading the file up to
/// there, so that is done only when the error is reported to the user.
struct ParseError : std::runtime_error {
  ParseError(std::int64_t offset, std::size_t column, const std::string& what)
      : std::runtime_error(what), offset(offset), column(column) {}

  std::int64_t offset;
  std::size_t column;
};

/// Is reported as a `LimitError`, and not as an `IoError`.
struct OverLimit : ParseError {
  using ParseError::ParseError;
};

class Source {
 public:
  /// The file is UTF-8, unless its byte-order mark or else `encoding` names another encoding. Then
  /// its text is converted at once, and kept in `storage`.
  Source(const std::filesystem::path& path, std::string encoding, Storage storage);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// The offset after the byte-order mark.
  [[nodiscard]] std::int64_t begin() const { return begin_; }
  [[nodiscard]] std::int64_t end() const { return spool_ ? spool_->size() : size_; }

 private:
  friend class OpenSource;

  void drain(Storage storage);
  void convert(const std::string& encoding, Storage storage);

  std::string name_;
  std::filesystem::path path_;
  std::int64_t begin_ = 0;
  std::int64_t size_ = 0;
  std::filesystem::file_time_type modified_;
  bool is_pipe_ = false;
  /// The text, unless it is read from the file.
  std::unique_ptr<Spool> spool_;
};

/// A `Source` with an open file descriptor. Any number of threads may read from it at once.
class OpenSource {
 public:
  explicit OpenSource(const Source& source);
  OpenSource(const OpenSource&) = delete;
  OpenSource& operator=(const OpenSource&) = delete;
  ~OpenSource();

  [[nodiscard]] const Source& source() const { return source_; }
  void read(std::int64_t begin, std::int64_t end, char* to) const;
  [[nodiscard]] std::string text(std::int64_t begin, std::int64_t end) const;

  /// The line number, from 1. Line breaks within quotes count, as they do in an editor.
  [[nodiscard]] std::int64_t line_at(std::int64_t offset) const;
  /// The offset after the first `count` lines, or the end of the text.
  [[nodiscard]] std::int64_t after_lines(std::int64_t count) const;

 private:
  struct Place {
    std::int64_t offset;
    std::int64_t lines;
  };

  [[nodiscard]] Place count_lines(Place limit) const;

  const Source& source_;
  int descriptor_ = -1;
};

}  // namespace onepass::detail::inline data::csv
