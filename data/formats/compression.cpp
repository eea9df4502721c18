#include "data/formats/compression.hpp"

#include <strings.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <span>
#include <utility>

#include "data/formats/limits.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data {

class Decompressor::Codec {
 public:
  virtual ~Codec() = default;

  /// Takes what it can from the start of `input`, and gives the number of bytes that it has made.
  virtual std::size_t step(std::string_view& input, std::span<char> output) = 0;

  /// Whether the file may not end here.
  bool is_within_frame = false;
};

namespace {

constexpr std::string_view gzip_magic = "\x1F\x8B";
constexpr std::string_view zstd_magic = "\x28\xB5\x2F\xFD";
constexpr std::size_t packed_block_bytes = 64 << 10;
/// zlib's largest window, plus 16 for gzip's header and checksum.
constexpr int gzip_window_bits = MAX_WBITS + 16;

[[noreturn]] void out_of_memory(std::string_view library) {
  raise<MemoryError>("{} is out of memory; free some arrays", library);
}

[[noreturn]] void is_damaged(std::string_view subject, std::string_view format,
                             std::string_view cause) {
  raise<IoError>("cannot read {}: its {} data is damaged ({}); copy or write it again", subject,
                 format, cause);
}

/// Runs `inflate` or `deflate`, and gives its status and the number of bytes that it has made.
std::pair<int, std::size_t> run_zlib(int (*function)(z_streamp, int), int flush, z_stream& stream,
                                     std::string_view& input, std::span<char> output) {
  const auto offered = static_cast<uInt>(std::min<std::size_t>(input.size(), 1 << 30));
  const auto room = static_cast<uInt>(std::min<std::size_t>(output.size(), 1 << 30));
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
  stream.avail_in = offered;
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = room;
  const int status = function(&stream, flush);
  if (status == Z_MEM_ERROR) out_of_memory("zlib");
  input.remove_prefix(offered - stream.avail_in);
  return {status, room - stream.avail_out};
}

class PlainCodec final : public Decompressor::Codec {
 public:
  std::size_t step(std::string_view& input, std::span<char> output) override {
    const std::size_t count = input.copy(output.data(), output.size());
    input.remove_prefix(count);
    return count;
  }
};

class GzipCodec final : public Decompressor::Codec {
 public:
  explicit GzipCodec(std::string_view subject) : subject_(subject) {
    if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) out_of_memory("zlib");
  }
  ~GzipCodec() override { inflateEnd(&stream_); }

  std::size_t step(std::string_view& input, std::span<char> output) override {
    if (!is_within_frame) {
      // Tapes and block devices pad a file with zeros, which gzip ignores.
      input.remove_prefix(std::min(input.size(), input.find_first_not_of('\0')));
      if (input.empty()) return 0;
      if (input[0] != gzip_magic[0]) is_damaged(subject_, "gzip", "other bytes follow its end");
      inflateReset(&stream_);
    }
    const auto [status, made] = run_zlib(inflate, Z_NO_FLUSH, stream_, input, output);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      is_damaged(subject_, "gzip", stream_.msg != nullptr ? stream_.msg : zError(status));
    is_within_frame = status != Z_STREAM_END;
    return made;
  }

 private:
  std::string_view subject_;
  z_stream stream_{};
};

class ZstdCodec final : public Decompressor::Codec {
 public:
  explicit ZstdCodec(std::string_view subject) : subject_(subject) {
    if (context_ == nullptr) out_of_memory("libzstd");
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, max_zstd_window_bits);
  }

  std::size_t step(std::string_view& input, std::span<char> output) override {
    if (!is_within_frame && input.empty()) return 0;
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t result = ZSTD_decompressStream(context_.get(), &to, &from);
    switch (ZSTD_getErrorCode(result)) {
      case ZSTD_error_no_error: break;
      case ZSTD_error_memory_allocation: out_of_memory("libzstd");
      case ZSTD_error_frameParameter_windowTooLarge:
        raise<LimitError>(
            "cannot read {}: its zstd window is over the limit of {} MiB; unpack it first, or "
            "compress it with --long={} at most",
            subject_, 1 << (max_zstd_window_bits - 20), max_zstd_window_bits);
      case ZSTD_error_dictionary_wrong:
        raise<IoError>("cannot read {}: it needs a zstd dictionary; unpack it first", subject_);
      default: is_damaged(subject_, "zstd", ZSTD_getErrorName(result));
    }
    input.remove_prefix(from.pos);
    is_within_frame = result != 0;
    return to.pos;
  }

 private:
  std::string_view subject_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class PlainCompressor final : public Compressor {
 public:
  explicit PlainCompressor(Sink sink) : sink_(std::move(sink)) {}

  void write(std::string_view bytes) override { sink_(bytes); }
  void finish() override {}

 private:
  Sink sink_;
};

class GzipCompressor final : public Compressor {
 public:
  explicit GzipCompressor(Sink sink) : sink_(std::move(sink)) {
    constexpr int default_memory_level = 8;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits,
                     default_memory_level, Z_DEFAULT_STRATEGY) != Z_OK)
      out_of_memory("zlib");
  }
  ~GzipCompressor() override { deflateEnd(&stream_); }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) step(bytes, Z_NO_FLUSH);
  }

  void finish() override {
    for (std::string_view none; step(none, Z_FINISH) != Z_STREAM_END;) continue;
  }

 private:
  int step(std::string_view& bytes, int flush) {
    const auto [status, made] = run_zlib(deflate, flush, stream_, bytes, block_);
    if (status != Z_OK && status != Z_STREAM_END) internal_error(zError(status));
    sink_({block_.data(), made});
    return status;
  }

  Sink sink_;
  std::string block_ = std::string(packed_block_bytes, '\0');
  z_stream stream_{};
};

class ZstdCompressor final : public Compressor {
 public:
  explicit ZstdCompressor(Sink sink) : sink_(std::move(sink)) {
    if (context_ == nullptr) out_of_memory("libzstd");
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  void write(std::string_view bytes) override {
    // Rows that are all alike would shrink so far that the reader refuses them. A flush prevents
    // that, since it ends a block, and a block takes at least four bytes.
    constexpr std::size_t piece_bytes = 2 * max_stream_expansion;
    for (std::size_t at = 0; at < bytes.size(); at += piece_bytes) {
      const bool is_near_limit = taken_ > max_stream_bytes / 4 + max_stream_expansion / 2 * made_;
      pack(bytes.substr(at, piece_bytes), is_near_limit ? ZSTD_e_flush : ZSTD_e_continue);
    }
  }

  void finish() override { pack({}, ZSTD_e_end); }

 private:
  void pack(std::string_view bytes, ZSTD_EndDirective directive) {
    ZSTD_inBuffer from{bytes.data(), bytes.size(), 0};
    for (bool is_done = false; !is_done;) {
      ZSTD_outBuffer to{block_.data(), block_.size(), 0};
      const std::size_t left = ZSTD_compressStream2(context_.get(), &to, &from, directive);
      if (ZSTD_getErrorCode(left) == ZSTD_error_memory_allocation) out_of_memory("libzstd");
      if (ZSTD_isError(left) != 0) internal_error(ZSTD_getErrorName(left));
      sink_({block_.data(), to.pos});
      made_ += static_cast<std::int64_t>(to.pos);
      is_done = directive == ZSTD_e_continue ? from.pos == from.size : left == 0;
    }
    taken_ += std::ssize(bytes);
  }

  Sink sink_;
  std::string block_ = std::string(packed_block_bytes, '\0');
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::int64_t taken_ = 0;
  std::int64_t made_ = 0;
};

}  // namespace

Compression compression_named_by(const std::filesystem::path& path) {
  const auto is = [&](const char* extension) {
    return strcasecmp(path.extension().c_str(), extension) == 0;
  };
  if (is(".gz") || is(".gzip")) return Compression::gzip;
  return is(".zst") || is(".zstd") ? Compression::zstd : Compression::none;
}

Compression compression_of(std::string_view start, const std::filesystem::path& path) {
  if (start.starts_with(gzip_magic)) return Compression::gzip;
  // pzstd starts with a skippable frame, which has any of 16 magic numbers.
  const bool is_skippable =
      start.size() >= 4 && (start[0] & 0xF0) == 0x50 && start.substr(1, 3) == "\x2A\x4D\x18";
  if (start.starts_with(zstd_magic) || is_skippable) return Compression::zstd;
  // A file may be cut off within its magic bytes.
  const bool is_cut = gzip_magic.starts_with(start) || zstd_magic.starts_with(start);
  return is_cut ? compression_named_by(path) : Compression::none;
}

Decompressor::Decompressor(Compression compression, std::string subject)
    : subject_(std::move(subject)) {
  switch (compression) {
    case Compression::none: codec_ = std::make_unique<PlainCodec>(); break;
    case Compression::gzip: codec_ = std::make_unique<GzipCodec>(subject_); break;
    case Compression::zstd: codec_ = std::make_unique<ZstdCodec>(subject_); break;
  }
}

Decompressor::~Decompressor() = default;

std::size_t Decompressor::append(const StoredBytes& file, std::size_t count, std::string& out) {
  out.resize(out.size() + count);
  std::span<char> room = std::span(out).last(count);
  while (!room.empty()) {
    if (input_.empty() && bytes_read_ < file.size) {
      block_.resize(std::min<std::size_t>(packed_block_bytes, file.size - bytes_read_));
      file.read(bytes_read_, bytes_read_ + std::ssize(block_), block_.data());
      bytes_read_ += std::ssize(block_);
      input_ = block_;
    }
    const bool is_drained = input_.empty();
    const std::size_t made = codec_->step(input_, room);
    room = room.subspan(made);
    if (made > 0 || !is_drained) continue;
    if (!codec_->is_within_frame) break;
    raise<IoError>(
        "cannot read {}: it ends within its compressed data, so it was cut short; copy or write "
        "it again",
        subject_);
  }
  out.resize(out.size() - room.size());
  count -= room.size();
  bytes_made_ += static_cast<std::int64_t>(count);
  if (bytes_made_ > max_stream_bytes && bytes_made_ / max_stream_expansion > file.size) {
    raise<LimitError>(
        "cannot read {}: it expands beyond the limit of {} MiB and {} times its {} bytes; unpack "
        "it first",
        subject_, max_stream_bytes >> 20, max_stream_expansion, file.size);
  }
  return count;
}

std::unique_ptr<Compressor> Compressor::make(Compression compression, Sink sink) {
  if (compression == Compression::gzip) return std::make_unique<GzipCompressor>(std::move(sink));
  if (compression == Compression::zstd) return std::make_unique<ZstdCompressor>(std::move(sink));
  return std::make_unique<PlainCompressor>(std::move(sink));
}

}  // namespace onepass::detail::inline data
