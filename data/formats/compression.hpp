// gzip and zstd as streams, by zlib and libzstd.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace onepass::detail::inline data {

enum class Compression : std::uint8_t { none, gzip, zstd };

/// What the extension asks for.
Compression compression_named_by(const std::filesystem::path& path);
/// What the magic bytes show. `start` has the first four bytes, or all of a shorter file.
Compression compression_of(std::string_view start, const std::filesystem::path& path);

/// The bytes of a file, which `read(begin, end, to)` copies.
struct StoredBytes {
  std::int64_t size;
  std::function<void(std::int64_t, std::int64_t, char*)> read;
};

/// Unpacks a file from its start, through all its members or frames. It holds no descriptor, so it
/// can wait for long between two calls.
class Decompressor {
 public:
  /// `subject` is the file that errors name.
  Decompressor(Compression compression, std::string subject);
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor();

  /// Appends the next `count` bytes to `out`, or fewer at the end, and gives their number. Throws
  /// `IoError` for a file that is damaged or cut off, and `LimitError` for one that expands too
  /// far.
  std::size_t append(const StoredBytes& file, std::size_t count, std::string& out);

  class Codec;

 private:
  std::string subject_;
  std::unique_ptr<Codec> codec_;
  std::string block_;
  /// The part of `block_` that the codec has yet to take.
  std::string_view input_;
  std::int64_t bytes_read_ = 0;
  std::int64_t bytes_made_ = 0;
};

/// Packs bytes into one member or frame with a checksum, at the library's default level.
class Compressor {
 public:
  using Sink = std::function<void(std::string_view)>;

  /// Without compression, the bytes go to the sink as they are.
  static std::unique_ptr<Compressor> make(Compression compression, Sink sink);
  virtual ~Compressor() = default;

  virtual void write(std::string_view bytes) = 0;
  virtual void finish() = 0;
};

}  // namespace onepass::detail::inline data
