#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace onepass::detail::inline runtime {

/// Goes on after short writes. Gives `errno`, or 0.
[[nodiscard]] int write_all(int descriptor, std::string_view bytes);

/// A file that is written under another name, and takes its own only when it is whole. It keeps the
/// mode, owner and extended attributes of the file that it replaces, as far as the process may set
/// them. All errors are `IoError`s that name it.
class NewFile {
 public:
  /// A pipe, a device or the likes of /dev/stdout, which are written as they are.
  [[nodiscard]] static bool is_stream(const std::filesystem::path& path);

  explicit NewFile(std::filesystem::path path);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  /// Removes what was not committed.
  ~NewFile();

  /// For a library that opens files by itself.
  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_; }
  /// The name that the file will take, with links followed.
  [[nodiscard]] const std::filesystem::path& final_path() const { return path_; }
  void write(std::string_view bytes);
  /// Changes bytes that have been written. Not for a stream.
  void overwrite(std::int64_t offset, std::string_view bytes);
  /// Has the disk start on what has been written, so that `commit` waits less.
  void start_flush() const;
  void commit();

 private:
  [[noreturn]] void fail(int error) const;

  std::filesystem::path given_;
  /// With links followed, so that they stay links.
  std::filesystem::path path_;
  /// Empty for a stream.
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

}  // namespace onepass::detail::inline runtime
