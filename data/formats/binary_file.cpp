#include "data/formats/binary_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ir/core/types.hpp"

namespace onepass::detail::inline data {
namespace {

FileStamp stamp_from(const struct stat& status) {
  return {static_cast<std::int64_t>(status.st_dev), static_cast<std::int64_t>(status.st_ino),
          status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

}  // namespace

std::optional<FileStamp> stamp_of(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return stamp_from(status);
}

// Without O_NONBLOCK, opening a pipe would wait for a writer.
BinaryFile::BinaryFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail(std::generic_category().message(errno));
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail(S_ISDIR(status.st_mode) ? "it is a folder; name a file"
                                 : "it is a pipe or a device; save its contents to a file first");
  }
  size_ = status.st_size;
  stamp_ = stamp_from(status);
}

BinaryFile::~BinaryFile() { close(descriptor_); }

void BinaryFile::read(void* to, std::int64_t offset, std::int64_t bytes) const {
  for (std::int64_t done = 0; done < bytes;) {
    const ssize_t got =
        pread(descriptor_, static_cast<char*>(to) + done, bytes - done, offset + done);
    if (got == 0) fail("it ends too soon, so it was cut short; copy or write it again");
    if (got < 0 && errno != EINTR) fail(std::generic_category().message(errno));
    if (got > 0) done += got;
  }
}

void BinaryFile::fail(std::string_view reason) const {
  raise<IoError>("cannot read {}: {}", path_.string(), reason);
}

}  // namespace onepass::detail::inline data
