#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>

namespace onepass::detail::inline data {

/// A file's device, inode, size and modification time. It differs once the file is changed or
/// replaced.
using FileStamp = std::array<std::int64_t, 5>;

/// Whether both are stamps of one file, changed or not.
inline bool is_same_file(const FileStamp& a, const FileStamp& b) {
  return a[0] == b[0] && a[1] == b[1];
}

/// Nothing if there is no such file.
std::optional<FileStamp> stamp_of(const std::filesystem::path& path);

/// A regular file that any number of threads read at once. All errors are `IoError`s that name it.
class BinaryFile {
 public:
  explicit BinaryFile(std::filesystem::path path);
  BinaryFile(const BinaryFile&) = delete;
  BinaryFile& operator=(const BinaryFile&) = delete;
  ~BinaryFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] const FileStamp& stamp() const { return stamp_; }
  void read(void* to, std::int64_t offset, std::int64_t bytes) const;

  [[noreturn]] void fail(std::string_view reason) const;

 private:
  std::filesystem::path path_;
  int descriptor_;
  std::int64_t size_ = 0;
  FileStamp stamp_{};
};

}  // namespace onepass::detail::inline data
