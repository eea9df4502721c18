#include "harness.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <new>
#include <typeinfo>

#include "runtime/device/host_memory.hpp"

// Only clang has the header for these.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*, size_t),
                                                         void (*)(const volatile void*));
extern "C" size_t __sanitizer_get_allocated_size(const volatile void*);
// NOLINTEND(bugprone-reserved-identifier)

namespace onepass::fuzz {
namespace {

/// Since the last budget began.
thread_local std::int64_t heap_growth = 0;
thread_local std::int64_t most_heap_growth = 0;

void note_allocation(const volatile void* /*block*/, std::size_t bytes) {
  heap_growth += static_cast<std::int64_t>(bytes);
  most_heap_growth = std::max(most_heap_growth, heap_growth);
}

void note_release(const volatile void* block) {
  heap_growth -= static_cast<std::int64_t>(__sanitizer_get_allocated_size(block));
}

double cpu_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

class ExactMemory final : public detail::Memory {
 public:
  explicit ExactMemory(std::size_t bytes)
      : Memory(operator new(bytes, alignment), bytes, nullptr) {}
  ~ExactMemory() override { operator delete(data, alignment); }

 private:
  static constexpr std::align_val_t alignment{detail::cache_line};
};

}  // namespace

/// The linker puts it in place of `allocate_host`, whose pool would hide large arrays from the
/// budget, and whose padding would hide small overruns from the sanitizer.
std::shared_ptr<detail::Memory> allocate_exactly(std::size_t bytes) asm("__wrap_" ALLOCATE_HOST);
std::shared_ptr<detail::Memory> allocate_exactly(std::size_t bytes) {
  return std::make_shared<ExactMemory>(bytes);
}

void require(bool claim, std::string_view details, std::source_location where) {
  if (claim) return;
  fmt::print(stderr, "{}:{}: this does not hold\n{}\n", where.file_name(), where.line(), details);
  std::abort();
}

Budget::Budget(std::size_t input_bytes)
    : input_bytes_(static_cast<double>(input_bytes)), start_seconds_(cpu_seconds()) {
  heap_growth = most_heap_growth = 0;
}

// One byte may be a whole column or operation, and the sanitizers make all work 20 times as slow.
Budget::~Budget() {
  const double seconds = cpu_seconds() - start_seconds_;
  require(static_cast<double>(most_heap_growth) < 2e6 + 2e3 * input_bytes_,
          fmt::format("{} bytes of input took {} of memory", input_bytes_, most_heap_growth));
  require(seconds < 1 + 2e-4 * input_bytes_,
          fmt::format("{} bytes of input took {} s", input_bytes_, seconds));
}

void check_refusal(const Error& error) {
  require(typeid(error) != typeid(Error) && typeid(error) != typeid(MemoryError), error.what());
  require(std::strlen(error.what()) < 2000, error.what());
}

File::File(std::string_view bytes) : descriptor_(memfd_create("input", MFD_CLOEXEC)) {
  require(write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes));
}

File::~File() { close(descriptor_); }

std::string File::path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

std::string File::bytes() const {
  std::string all(lseek(descriptor_, 0, SEEK_END), '\0');
  require(pread(descriptor_, all.data(), all.size(), 0) == std::ssize(all));
  return all;
}

}  // namespace onepass::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  setenv("ONEPASS_TARGET", "interpreter", 1);
  __sanitizer_install_malloc_and_free_hooks(onepass::fuzz::note_allocation,
                                            onepass::fuzz::note_release);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  onepass::fuzz::check({data, size});
  return 0;
}
