// The library's calls to the C library land here first.
#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "support/contents.hpp"
#include "support/folder.hpp"
#include "support/process.hpp"
#include "support/test.hpp"

namespace {

enum class Trouble : std::uint8_t { once, full_disk, killed };

constinit std::atomic<int> calls_until_failure = 0;
constinit std::atomic<bool> has_call_failed = false;
constinit std::atomic<int> folders_synced = 0;
constinit Trouble trouble = Trouble::once;

bool fails() {
  const bool is_now = calls_until_failure == 1;
  if (calls_until_failure > 0) --calls_until_failure;
  if (!is_now && !(has_call_failed && trouble == Trouble::full_disk)) return false;
  if (trouble == Trouble::killed) raise(SIGKILL);
  has_call_failed = true;
  errno = trouble == Trouble::full_disk ? ENOSPC : EIO;
  return true;
}

template <class F>
F* next(const char* name) {
  return reinterpret_cast<F*>(dlsym(RTLD_NEXT, name));
}

/// Writes may be short, which also makes for more places to fail.
std::size_t shortened(std::size_t bytes) {
  return calls_until_failure > 0 && bytes > 64 ? bytes / 2 : bytes;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t write(int file, const void* data, std::size_t bytes) {
  return fails() ? -1 : next<decltype(write)>("write")(file, data, shortened(bytes));
}

ssize_t pwrite(int file, const void* data, std::size_t bytes, off_t at) {
  return fails() ? -1 : next<decltype(pwrite)>("pwrite")(file, data, shortened(bytes), at);
}

int ftruncate(int file, off_t bytes) noexcept {
  return fails() ? -1 : next<decltype(ftruncate)>("ftruncate")(file, bytes);
}

int fdatasync(int /*file*/) { return fails() ? -1 : 0; }

int fsync(int file) {
  struct stat status{};
  if (fstat(file, &status) == 0 && S_ISDIR(status.st_mode)) ++folders_synced;
  return 0;
}

int rename(const char* from, const char* to) noexcept {
  return fails() ? -1 : next<decltype(rename)>("rename")(from, to);
}

int renameat(int from_folder, const char* from, int to_folder, const char* to) noexcept {
  return fails() ? -1 : next<decltype(renameat)>("renameat")(from_folder, from, to_folder, to);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace onepass::test {
namespace {

TEST_CASE("each write fails in turn, once or for good, and the old file stays whole") {
  const EmptyFolder folder;
  Table table;
  table.set("x", Array(std::vector(300, 1.5)));
  table.set("name", Text(std::vector<std::string>(300, "some text")));
  write_csv("source.csv", table);
  std::vector<std::pair<std::function<void()>, std::function<bool()>>> writers{
      {[&] { write_csv("file", table); }, [&] { return compare(read_csv("file"), table).equal(); }},
      {[&] { write_csv("file", scan_csv({"source.csv", "source.csv"})); },
       [] { return read_csv("file").rows() == 600; }},
      {[&] { write_npy("file", table["x"]); }, [] { return read_npy("file").size() == 300; }},
      {[] { Profile().write_trace("file"); }, [] { return contents("file").ends_with("]}\n"); }}};
  // Long enough that the member's header is in the file before it is filled in.
  const Array<double> long_array(std::vector(50'000, 1.5));
  if (HAS_NPZ) {
    writers.emplace_back([&] { write_npz("file", {{"x", long_array}}); },
                         [] { return read_npz("file", "x").size() == 50'000; });
  }
  if (HAS_HDF5) {
    writers.emplace_back([&] { write_hdf5("file", table); },
                         [&] { return compare(read_hdf5("file"), table).equal(); });
  }

  for (const auto& writer : writers) {
    const auto& [save, is_saved] = writer;
    std::filesystem::remove("file");
    folders_synced = 0;
    save();
    CHECK(folders_synced == 1);
    const std::ptrdiff_t descriptors = open_descriptors();
    for (const Trouble kind : {Trouble::once, Trouble::full_disk}) {
      trouble = kind;
      int nth = 1;
      for (;; ++nth) {
        INFO("writer ", &writer - writers.data(), ", call ", nth);
        save();
        const std::string old = contents("file");
        std::string message;
        calls_until_failure = nth;
        try {
          save();
        } catch (const IoError& error) {
          message = error.what();
        }
        calls_until_failure = 0;
        if (!has_call_failed.exchange(false)) break;
        CAPTURE(message);
        REQUIRE(message.find("file") != std::string::npos);
        REQUIRE(message.find(kind == Trouble::once ? "Input/output" : "No space") !=
                std::string::npos);
        REQUIRE(contents("file") == old);
        REQUIRE(folder.files() == 2);
        REQUIRE(open_descriptors() == descriptors);
      }
      CHECK(nth > 3);
      CHECK(is_saved());
    }
  }
}

TEST_CASE("a writer of the cache" * doctest::skip()) {
  set_cache_dir("cache");
  set_cache_limit(1 << 20);
  trouble = std::getenv("KILLED") != nullptr ? Trouble::killed : Trouble::full_disk;
  calls_until_failure = std::atoi(std::getenv("NTH"));
  const int result = (Array{20} * 2 + 2).item();
  calls_until_failure = 0;
  has_call_failed = false;
  CHECK(result == 42);
  fmt::print("[found {}]\n", stats().cache_hits);
}

TEST_CASE("a full disk, or a process killed while it writes the cache, harms no later one") {
  if (!fuses()) return;
  const EmptyFolder folder;
  for (const std::string nth : {"NTH=1", "NTH=3"}) {
    run_skipped_case("a writer of the cache", {nth});
    CHECK(std::filesystem::is_empty("cache"));
  }
  for (const std::string nth : {"NTH=1", "NTH=3"}) {
    const Finished killed = run_program(
        {"env", nth, "KILLED=1", this_program(), "--no-skip", "--test-case=a writer of the cache"});
    CHECK(WTERMSIG(killed.status) == SIGKILL);
  }
  CHECK(!std::filesystem::is_empty("cache"));
  CHECK(run_skipped_case("a writer of the cache", {"NTH=0"}).has_printed("[found 0]"));
  CHECK(run_skipped_case("a writer of the cache", {"NTH=0"}).has_printed("[found 1]"));
}

}  // namespace
}  // namespace onepass::test
