#include "runtime/io/new_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>
#include <utility>

#include "ir/types.hpp"

namespace onepass::detail {

NewFile::NewFile(std::filesystem::path path) : given_(std::move(path)), path_(given_) {
  struct stat old{};
  const bool exists = stat(given_.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(given_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
    return;
  }
  if (given_.filename().empty()) fail(ENOENT);
  if (exists && access(given_.c_str(), W_OK) != 0) fail(errno);
  std::error_code ignored;
  if (auto real = std::filesystem::canonical(given_, ignored); exists && !ignored) path_ = real;

  // The name matches no pattern for data files, and is short enough beside any other.
  std::random_device random;
  const auto name = path_.parent_path() / fmt::format(".onepass-{:08x}{:08x}", random(), random());
  descriptor_ = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                     exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE);
  if (descriptor_ < 0) fail(errno);
  temporary_ = name;
  if (exists) fchmod(descriptor_, old.st_mode & ACCESSPERMS);
}

NewFile::~NewFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void NewFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void NewFile::commit() {
  if (temporary_.empty()) return;
  // Otherwise a crash could leave the new name with none of the data.
  if (fdatasync(descriptor_) != 0 && errno != EINVAL) fail(errno);
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (rename(temporary_.c_str(), path_.c_str()) != 0) fail(errno);
  temporary_.clear();
}

void NewFile::fail(int error) const {
  raise<IoError>("cannot write {}: {}", given_.string(), std::generic_category().message(error));
}

}  // namespace onepass::detail
