#include "data/formats/npz/zip_writer.hpp"

#include <sys/stat.h>

#include "data/formats/npz/libzip.hpp"
#include "ir/core/types.hpp"
#include "runtime/support/new_file.hpp"

namespace onepass::detail::inline data {
namespace {

using namespace std::string_view_literals;

/// libzip writes no archive without members. This is one: the end record, with all counts zero.
constexpr auto empty_archive = "PK\5\6\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"sv;

/// 1980-01-01, which is ZIP's first day and the one that NumPy gives its members.
constexpr zip_uint16_t member_date = 1 << 5 | 1;
constexpr zip_uint32_t member_mode = S_IFREG | 0644;
/// zlib's default, which NumPy uses.
constexpr zip_uint32_t deflate_level = 6;

/// Gathers libzip's small writes. It goes back to fill in each member's header, which a stream does
/// not allow, so all of a stream is gathered.
class ZipWriter final : private ZipStorage {
 public:
  explicit ZipWriter(const std::filesystem::path& path) : path_(path), file_(path) {}

  void write(std::span<const NewZipMember> members, bool is_compressed) {
    if (members.empty()) {
      gathered_ = empty_archive;
    } else {
      ZipHandle<zip_t> archive = open(ZIP_CREATE | ZIP_TRUNCATE);
      if (archive == nullptr) fail(error());
      for (const NewZipMember& member : members) add(archive.get(), member, is_compressed);
      // Closing does the writing, and frees the archive only if it succeeds.
      if (libzip().zip_close(archive.get()) != 0) fail(libzip().zip_get_error(archive.get()));
      std::ignore = archive.release();
    }
    file_.write(gathered_);
    file_.commit();
  }

 private:
  static constexpr std::size_t batch_bytes = 256 << 10;
  static constexpr int batches_per_flush = 16;

  [[noreturn]] void fail(zip_error_t* error) const {
    std::ignore = code_of(error);
    raise<IoError>("cannot write {}: libzip reports \"{}\"", path_.string(),
                   libzip().zip_error_strerror(error));
  }

  void add(zip_t* archive, const NewZipMember& member, bool is_compressed) const {
    const Libzip& zip = libzip();
    const auto fragment = [](std::string_view bytes) {
      return zip_buffer_fragment_t{reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())),
                                   bytes.size()};
    };
    const std::array fragments{fragment(member.head), fragment(member.body)};
    zip_source_t* source =
        zip.zip_source_buffer_fragment(archive, fragments.data(), member.body.empty() ? 1 : 2, 0);
    if (source == nullptr) fail(zip.zip_get_error(archive));
    const zip_int64_t index =
        zip.zip_file_add(archive, member.name.c_str(), source, ZIP_FL_ENC_UTF_8);
    if (index < 0) zip.zip_source_free(source);
    if (index < 0 ||
        zip.zip_set_file_compression(archive, index, is_compressed ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                     is_compressed ? deflate_level : 0) != 0 ||
        zip.zip_file_set_dostime(archive, index, 0, member_date, 0) != 0 ||
        zip.zip_file_set_external_attributes(archive, index, 0, ZIP_OPSYS_UNIX,
                                             member_mode << 16) != 0)
      fail(zip.zip_get_error(archive));
  }

  zip_int64_t answer(zip_source_cmd_t command, void* data, zip_uint64_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_WRITE:
        put({static_cast<const char*>(data), length});
        return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_SEEK_WRITE: {
        const zip_int64_t position = libzip().zip_source_seek_compute_offset(
            position_, written_ + gathered_.size(), data, length, error());
        if (position < 0) return -1;
        position_ = position;
        return 0;
      }
      case ZIP_SOURCE_TELL_WRITE: return position_;
      default: return 0;
    }
  }

  void put(std::string_view bytes) {
    if (position_ < written_) {
      const std::string_view earlier = bytes.substr(0, written_ - position_);
      file_.overwrite(position_, earlier);
      position_ += std::ssize(earlier);
      bytes.remove_prefix(earlier.size());
    }
    if (bytes.empty()) return;
    gathered_.replace(position_ - written_, bytes.size(), bytes);
    position_ += std::ssize(bytes);
    if (gathered_.size() < batch_bytes || file_.temporary_path().empty()) return;
    file_.write(gathered_);
    written_ += std::ssize(gathered_);
    gathered_.clear();
    if (++batches_ % batches_per_flush == 0) file_.start_flush();
  }

  const std::filesystem::path& path_;
  NewFile file_;
  /// The archive so far is `written_` bytes in the file, and then `gathered_`.
  std::int64_t written_ = 0;
  std::string gathered_;
  std::int64_t position_ = 0;
  std::int64_t batches_ = 0;
};

}  // namespace

void write_zip(const std::filesystem::path& path, std::span<const NewZipMember> members,
               bool is_compressed) {
  ZipWriter(path).write(members, is_compressed);
}

}  // namespace onepass::detail::inline data
