#include "runtime/support/new_file.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <charconv>
#include <cstring>
#include <random>
#include <tuple>
#include <utility>

#include "ir/core/types.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline runtime {
namespace {

namespace fs = std::filesystem;

/// The number in /proc/self/fd/1, which is where /dev/stdout leads, and otherwise -1.
int own_descriptor(const fs::path& path) {
  std::error_code ignored;
  const std::string name = path.filename();
  int number = -1;
  if (fs::equivalent(path.parent_path(), "/proc/self/fd", ignored))
    std::from_chars(name.data(), name.data() + name.size(), number);
  return number;
}

/// Where the links lead, even if that file is yet to be made.
fs::path followed(fs::path path) {
  constexpr int most_links = 40;
  for (int links = 0; links < most_links && own_descriptor(path) < 0; ++links) {
    std::error_code is_no_link;
    const fs::path next = fs::read_symlink(path, is_no_link);
    if (is_no_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

/// Extended attributes include the access control list.
void copy_extended_attributes(const fs::path& from, int to) {
  // The new file may have inherited a list from its folder that the old one does not have.
  fremovexattr(to, "system.posix_acl_access");
  if (listxattr(from.c_str(), nullptr, 0) <= 0) return;
  std::string names(XATTR_LIST_MAX, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t end = listxattr(from.c_str(), names.data(), names.size());
  for (const char* name = names.data(); name - names.data() < end; name += std::strlen(name) + 1) {
    const ssize_t size = getxattr(from.c_str(), name, value.data(), value.size());
    if (size >= 0) fsetxattr(to, name, value.data(), size, 0);
  }
}

/// Gives the new file what the old one has besides its contents, as far as that is permitted.
void inherit(const fs::path& from, int to) {
  struct stat old{};
  if (stat(from.c_str(), &old) != 0) return;
  copy_extended_attributes(from, to);
  fchmod(to, old.st_mode & ACCESSPERMS);
  // One call for each, since a user may keep the group but not give the file away.
  std::ignore = fchown(to, static_cast<uid_t>(-1), old.st_gid);
  std::ignore = fchown(to, old.st_uid, static_cast<gid_t>(-1));
}

/// Gives `errno`, or 0. A folder that may not be read, or whose file system cannot sync it, is
/// left.
int sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return 0;
  const int error = fsync(descriptor) != 0 && errno != EINVAL ? errno : 0;
  close(descriptor);
  return error;
}

}  // namespace

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) bytes.remove_prefix(written);
  }
  return 0;
}

bool NewFile::is_stream(const fs::path& path) {
  struct stat old{};
  return own_descriptor(followed(path)) >= 0 ||
         (stat(path.c_str(), &old) == 0 && !S_ISREG(old.st_mode));
}

NewFile::NewFile(fs::path path) : given_(std::move(path)), path_(followed(given_)) {
  if (is_stream(given_)) {
    // Duplicate the descriptor, so that a file that the shell has redirected output to keeps its
    // earlier and later output.
    const int own = own_descriptor(path_);
    descriptor_ =
        own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0) : open(given_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
    return;
  }
  struct stat old{};
  const bool exists = stat(given_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) fail(errno);
  if (path_.filename().empty()) fail(ENOENT);
  if (exists && access(given_.c_str(), W_OK) != 0) fail(errno);

  // The name matches no pattern for data files, and is short enough beside any other.
  std::random_device random;
  fs::path name = path_.parent_path() / fmt::format(".onepass-{:08x}{:08x}", random(), random());
  descriptor_ = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                     exists ? (old.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR : DEFFILEMODE);
  if (descriptor_ < 0) fail(errno);
  temporary_ = std::move(name);
}

NewFile::~NewFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void NewFile::write(std::string_view bytes) {
  if (const int error = write_all(descriptor_, bytes); error != 0) fail(error);
}

void NewFile::overwrite(std::int64_t offset, std::string_view bytes) {
  if (lseek(descriptor_, offset, SEEK_SET) < 0) fail(errno);
  write(bytes);
  if (lseek(descriptor_, 0, SEEK_END) < 0) fail(errno);
}

// It is only a hint, and `commit` reports any failure to write.
void NewFile::start_flush() const { sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

void NewFile::commit() {
  if (temporary_.empty()) return;
  const Timed timed(Activity::writing, "flush to disk");
  const fs::path folder = path_.parent_path() / ".";
  inherit(path_, descriptor_);
  // Otherwise a crash could leave the new name with none of the data.
  if (fdatasync(descriptor_) != 0 && errno != EINVAL) fail(errno);
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (rename(temporary_.c_str(), path_.c_str()) != 0) fail(errno);
  temporary_.clear();
  // Otherwise a crash could bring the old file back.
  if (const int error = sync_folder(folder); error != 0) {
    raise<IoError>("{} was written, but its folder cannot be flushed to disk: {}", given_.string(),
                   std::generic_category().message(error));
  }
}

void NewFile::fail(int error) const {
  raise<IoError>("cannot write {}: {}", given_.string(), std::generic_category().message(error));
}

}  // namespace onepass::detail::inline runtime
