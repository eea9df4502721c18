// A file as UTF-8 text that can be read from any offset, whatever its encoding and compression.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>

#include "data/formats/csv/spool.hpp"
#include "data/formats/csv/text_stream.hpp"
#include "runtime/device/device.hpp"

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

/// How a file keeps text that cannot be read straight from it.
struct Keeping {
  Storage storage = Storage::memory;
  /// If set, a compressed file keeps no text and is *streamed*: decoded again whenever it is read.
  StreamCache* streams = nullptr;
  /// Tells the file from the others in `streams`.
  std::size_t place = 0;
};

class Source {
 public:
  /// The file is UTF-8, unless its byte-order mark or else `encoding` names another encoding. Text
  /// that needs decoding is decoded at once, unless it is streamed.
  Source(const std::filesystem::path& path, std::string encoding, const Keeping& keeping);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// The offset after the byte-order mark.
  [[nodiscard]] std::int64_t begin() const { return begin_; }
  /// If so, reading should go forwards: a long step back decodes the file from its start.
  [[nodiscard]] bool is_streamed() const { return streams_ != nullptr; }

 private:
  friend class OpenSource;

  [[nodiscard]] std::int64_t stored_size() const { return spool_ ? spool_->size() : size_; }
  void drain(Storage storage);
  void find_coding(std::string encoding);
  void decode(Storage storage);

  std::string name_;
  std::filesystem::path path_;
  std::int64_t begin_ = 0;
  std::int64_t size_ = 0;
  std::filesystem::file_time_type modified_;
  bool is_pipe_ = false;
  Coding coding_;
  StreamCache* streams_ = nullptr;
  std::size_t place_;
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
  /// The offset, or the end of the text if that comes first. A streamed file is decoded that far.
  [[nodiscard]] std::int64_t clamped(std::int64_t offset) const;
  /// Keeps this range of a streamed file in memory, so that it can be read in any order. Must come
  /// before other threads read.
  void hold(std::int64_t begin, std::int64_t end);
  void read(std::int64_t begin, std::int64_t end, char* to) const;
  [[nodiscard]] std::string text(std::int64_t begin, std::int64_t end) const;

  /// The line number, from 1. Line breaks within quotes count, as they do in an editor.
  [[nodiscard]] std::int64_t line_at(std::int64_t offset) const;
  /// The offset after the first `count` lines, or the end of the text.
  [[nodiscard]] std::int64_t after_lines(std::int64_t count) const;

 private:
  friend class Source;

  struct Place {
    std::int64_t offset;
    std::int64_t lines;
  };

  [[nodiscard]] Place count_lines(Place limit) const;
  /// The bytes of the spool if there is one, and else of the file.
  [[nodiscard]] StoredBytes stored() const;
  void read_stored(std::int64_t begin, std::int64_t end, char* to) const;
  /// Calls `work` with a stream that has not passed the offset.
  void with_stream(std::int64_t offset, const std::function<void(TextStream&)>& work) const;

  const Source& source_;
  int descriptor_ = -1;
  std::shared_ptr<Memory> held_;
  std::int64_t held_begin_ = 0;
  std::int64_t held_end_ = 0;
  mutable Mutex mutex_;
  mutable std::unique_ptr<TextStream> stream_;
};

}  // namespace onepass::detail::inline data::csv
