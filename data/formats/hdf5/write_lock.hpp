// A writer copies the file, adds its table and renames the copy. Whatever another writer did to the
// old file meanwhile, or does to it later, would be lost.
#pragma once

#include <filesystem>

namespace onepass::detail::inline data::hdf5 {

/// Keeps other writers away from a file, which need not exist yet. Readers are not held up. On a
/// file system without locks it does nothing.
class WriteLock {
 public:
  /// Waits for other onepass writers, so it must not be called in a session. Throws `InUse` if a
  /// program holds libhdf5's lock for writing. `path` must not be a symbolic link.
  explicit WriteLock(const std::filesystem::path& path);
  WriteLock(const WriteLock&) = delete;
  WriteLock& operator=(const WriteLock&) = delete;
  ~WriteLock() { release(); }

 private:
  void wait_for_turn();
  void release();

  /// onepass writers take turns by a file beside the real one, which may be missing or replaced.
  std::filesystem::path turn_path_;
  int turn_ = -1;
  int file_ = -1;
};

}  // namespace onepass::detail::inline data::hdf5
