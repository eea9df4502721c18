// Text that can be made only in order, because its file is compressed or not in UTF-8.
#pragma once

#include <array>
#include <optional>

#include "data/formats/compression.hpp"
#include "data/formats/transcode.hpp"
#include "runtime/support/fork.hpp"

namespace onepass::detail::inline data::csv {

/// How a file's bytes become UTF-8.
struct Coding {
  Compression compression = Compression::none;
  /// Empty for UTF-8.
  std::string encoding{};
  /// The size of the byte-order mark of `encoding`, which is left out.
  std::size_t mark_bytes = 0;
};

/// Counts line ends in text that comes in pieces.
struct LineCounter {
  void add(char c) {
    lines += c == '\r' || (c == '\n' && before != '\r') ? 1 : 0;
    before = c;
  }

  std::int64_t lines = 0;
  char before = '\0';
};

/// Decodes a file from its start, and keeps a window of the latest text. After an exception it must
/// not be used.
class TextStream {
 public:
  /// `subject` is the file that errors name.
  TextStream(const Coding& coding, const std::string& subject);

  /// The first offset that can still be read.
  [[nodiscard]] std::int64_t begin() const { return begin_; }
  /// The text from `begin` to `end`, or as much of it as there is. It is valid until the next call.
  std::string_view text(const StoredBytes& file, std::int64_t begin, std::int64_t end);
  /// The offset, or the size of the text if that is less.
  std::int64_t clamped(const StoredBytes& file, std::int64_t offset);

 private:
  void advance(const StoredBytes& file, std::int64_t begin, std::int64_t end);
  void convert_block(const StoredBytes& file);

  std::string subject_;
  Coding coding_;
  Decompressor decompressor_;
  std::optional<Transcoder> transcoder_;
  /// The bytes that the transcoder has yet to take, and the lines that it has made.
  std::string pending_;
  LineCounter counter_;
  std::string window_;
  std::int64_t begin_ = 0;
  bool is_at_end_ = false;
};

/// The streams that a scan has used last, so that a partition goes on where the one before it
/// ended. There are only a few, however many files the scan has.
class StreamCache {
 public:
  /// The file's stream that is nearest before the offset, or null.
  std::unique_ptr<TextStream> take(std::size_t file, std::int64_t offset);
  void put(std::size_t file, std::unique_ptr<TextStream> stream) noexcept;

 private:
  struct Entry {
    std::size_t file = 0;
    std::unique_ptr<TextStream> stream{};
  };

  Mutex mutex_;
  /// The latest first.
  std::array<Entry, 4> entries_{};
};

}  // namespace onepass::detail::inline data::csv
