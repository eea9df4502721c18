#include "runtime/device/cache_folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <vector>

#include "ir/core/types.hpp"
#include "runtime/support/new_file.hpp"

namespace onepass::detail::inline runtime {
namespace {

// A file is a checksum of its key and its code, and then the code.

constexpr std::size_t key_digits = 32;
constexpr std::string_view extension = ".kernel";
constexpr std::uint64_t disk_block = 4096;
constexpr off_t largest_file = off_t{1} << 28;

std::string file_name(const Hash& key) {
  return fmt::format("{:016x}{:016x}{}", key.high, key.low, extension);
}

/// Also true for what a killed process has left half-written.
bool is_kernel_file(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == key_digits &&
         name.substr(key_digits).starts_with(extension);
}

std::string checksum(Hash key, std::string_view code) {
  key.add(code);
  return {reinterpret_cast<const char*>(&key), sizeof key};
}

bool is_private(const struct stat& file) {
  return file.st_uid == geteuid() && (file.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

[[noreturn]] void fail(int error) { throw IoError(std::generic_category().message(error)); }

int open_or_make(const std::filesystem::path& path) {
  constexpr int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
  if (const int folder = open(path.c_str(), flags); folder >= 0 || errno != ENOENT) return folder;
  std::filesystem::path made;
  for (const std::filesystem::path& part : path) {
    made /= part;
    if (mkdir(made.c_str(), S_IRWXU) != 0 && errno != EEXIST) return -1;
  }
  return open(path.c_str(), flags);
}

/// Past this limit, writing raises a signal that ends the process.
bool is_over_file_limit(std::size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur;
}

}  // namespace

CacheFolder::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

CacheFolder::CacheFolder(const std::filesystem::path& path) : folder_(open_or_make(path)) {
  struct stat status{};
  if (folder_.number < 0 || fstat(folder_.number, &status) != 0) fail(errno);
  if (status.st_uid != geteuid()) throw IoError("it belongs to another user");
  if (!is_private(status))
    throw IoError("others may write to it; choose a folder that is yours alone");
}

std::optional<std::string> CacheFolder::read(const Hash& key) const {
  const Descriptor file(openat(folder_.number, file_name(key).c_str(),
                               O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (fstat(file.number, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(status) ||
      status.st_size <= off_t{sizeof(Hash)} || status.st_size > largest_file) {
    return std::nullopt;
  }
  std::string bytes(status.st_size, '\0');
  if (::read(file.number, bytes.data(), bytes.size()) != status.st_size) return std::nullopt;
  std::string code = bytes.substr(sizeof(Hash));
  if (!bytes.starts_with(checksum(key, code))) return std::nullopt;
  // Mark the file as used, since many systems do not keep the time of the last read.
  futimens(file.number, nullptr);
  return code;
}

// There is no fsync: what a crash leaves half-written fails its checksum.
std::uint64_t CacheFolder::write(const Hash& key, std::string_view code) const {
  const std::string bytes = checksum(key, code).append(code);
  const std::string name = file_name(key);
  const std::string temporary = fmt::format(
      "{}.{}.{:x}", name, gettid(), std::chrono::steady_clock::now().time_since_epoch().count());
  const Descriptor file(openat(folder_.number, temporary.c_str(),
                               O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file.number < 0) fail(errno);
  int error = is_over_file_limit(bytes.size()) ? EFBIG : write_all(file.number, bytes);
  if (error == 0 && renameat(folder_.number, temporary.c_str(), folder_.number, name.c_str()) != 0)
    error = errno;
  if (error != 0) {
    unlinkat(folder_.number, temporary.c_str(), 0);
    fail(error);
  }
  return round_up<std::uint64_t>(bytes.size(), disk_block);
}

void CacheFolder::shrink_to(std::uint64_t bytes) const {
  struct File {
    std::array<std::int64_t, 2> last_use;
    std::uint64_t bytes;
    std::string name;
  };
  struct CloseListing {
    void operator()(DIR* listing) const { closedir(listing); }
  };
  const int again = openat(folder_.number, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const std::unique_ptr<DIR, CloseListing> listing(again >= 0 ? fdopendir(again) : nullptr);
  if (listing == nullptr) {
    const Descriptor unused(again);
    fail(errno);
  }

  std::vector<File> files;
  while (const dirent* entry = readdir(listing.get())) {
    struct stat status{};
    if (!is_kernel_file(entry->d_name) ||
        fstatat(folder_.number, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
      continue;
    }
    files.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                     round_up<std::uint64_t>(std::max<off_t>(status.st_size, 1), disk_block),
                     entry->d_name});
  }
  std::ranges::sort(files, std::greater(), &File::last_use);
  std::uint64_t total = 0;
  for (const File& file : files) {
    total += file.bytes;
    if (total > bytes) unlinkat(folder_.number, file.name.c_str(), 0);
  }
}

}  // namespace onepass::detail::inline runtime
