#include "data/formats/csv/spool.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "data/formats/limits.hpp"
#include "ir/core/types.hpp"
#include "runtime/support/new_file.hpp"

namespace onepass::detail::inline data::csv {

Spool::Spool(Storage storage, std::string subject) : subject_(std::move(subject)) {
  if (storage == Storage::memory) {
    descriptor_ = memfd_create("onepass-csv", MFD_CLOEXEC);
  } else {
    const char* const folder = std::getenv("TMPDIR");
    folder_ = folder != nullptr && *folder != '\0' ? folder : "/tmp";
    std::string name = folder_ + "/onepass-XXXXXX";
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ >= 0) unlink(name.c_str());
  }
  if (descriptor_ < 0) fail(errno);
}

Spool::~Spool() {
  if (descriptor_ >= 0) close(descriptor_);
  if (bytes_ != nullptr) munmap(bytes_, size_);
}

void Spool::append(std::string_view bytes) {
  if (folder_.empty())
    require_memory(static_cast<double>(size_ + std::ssize(bytes)), "the text of " + subject_,
                   "use scan_csv on a file");
  if (const int error = write_all(descriptor_, bytes); error != 0) fail(error);
  size_ += std::ssize(bytes);
}

void Spool::finish() {
  void* const bytes =
      size_ > 0 ? mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor_, 0) : nullptr;
  if (bytes == MAP_FAILED) fail(errno);
  bytes_ = static_cast<char*>(bytes);
  close(std::exchange(descriptor_, -1));
}

void Spool::read(std::int64_t begin, std::int64_t end, char* to) const {
  std::copy(bytes_ + begin, bytes_ + end, to);
  // The pages stay in the file, and no longer count as the memory of the process.
  begin -= begin % getpagesize();
  madvise(bytes_ + begin, end - begin, MADV_DONTNEED);
}

void Spool::fail(int error) const {
  raise<IoError>("cannot read {}: its text cannot be kept in {}: {}", subject_,
                 folder_.empty() ? "memory" : folder_ + " (see TMPDIR)",
                 std::generic_category().message(error));
}

}  // namespace onepass::detail::inline data::csv
