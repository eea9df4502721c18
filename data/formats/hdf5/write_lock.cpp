#include "data/formats/hdf5/write_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "data/formats/hdf5/library.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::hdf5 {
namespace {

/// The name matches no pattern for data files. Long names that start alike may share a lock.
std::filesystem::path turn_path_of(const std::filesystem::path& path) {
  return path.parent_path() /
         fmt::format(".{}.onepass-lock", path.filename().string().substr(0, 200));
}

/// Unlocks first, since a forked child may have the descriptor too.
void unlock_and_close(int descriptor) {
  if (descriptor < 0) return;
  flock(descriptor, LOCK_UN);
  close(descriptor);
}

}  // namespace

WriteLock::WriteLock(const std::filesystem::path& path) : turn_path_(turn_path_of(path)) {
  wait_for_turn();
  // libhdf5 takes an exclusive `flock` to write a file, and a shared one to read it.
  file_ = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file_ >= 0 && flock(file_, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    release();
    throw InUse(open_for_writing);
  }
}

void WriteLock::wait_for_turn() {
  for (;;) {
    turn_ = open(turn_path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
    // Another user's file can be locked too. Only NFS needs it open for writing.
    if (turn_ < 0 && errno == EACCES)
      turn_ = open(turn_path_.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
    if (turn_ < 0) throw Failure(std::generic_category().message(errno));
    while (flock(turn_, LOCK_EX) != 0) {
      if (errno != EINTR) return;
    }
    // The writer before us has removed the file that we waited for, unless it was killed.
    struct stat held{};
    struct stat named{};
    if (fstat(turn_, &held) != 0 ||
        (stat(turn_path_.c_str(), &named) == 0 && named.st_ino == held.st_ino))
      return;
    unlock_and_close(turn_);
  }
}

void WriteLock::release() {
  unlock_and_close(file_);
  unlink(turn_path_.c_str());
  unlock_and_close(turn_);
}

}  // namespace onepass::detail::inline data::hdf5
