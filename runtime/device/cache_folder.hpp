// The disk cache's files. They hold machine code, so only what no other user can have written is
// read. Any number of processes may share a folder, and none takes a lock.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "ir/core/hash.hpp"

namespace onepass::detail::inline runtime {

class CacheFolder {
 public:
  /// Creates the folder if need be. Throws `IoError` if it cannot be opened, or is not private.
  explicit CacheFolder(const std::filesystem::path& path);

  /// The cached code. Empty unless the file is whole, and was written for this key.
  [[nodiscard]] std::optional<std::string> read(const Hash& key) const;
  /// Gives the bytes that the file takes on disk. Throws `IoError`.
  [[nodiscard]] std::uint64_t write(const Hash& key, std::string_view code) const;
  /// Removes the kernels that have gone unused for longest. Other files are left alone.
  void shrink_to(std::uint64_t bytes) const;

 private:
  struct Descriptor {
    explicit Descriptor(int number) : number(number) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    const int number;
  };

  /// Every access goes through this descriptor, so the folder that was checked is the one that is
  /// used.
  Descriptor folder_;
};

}  // namespace onepass::detail::inline runtime
