#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>
#include <future>

#include "support/folder.hpp"
#include "support/process.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

namespace fs = std::filesystem;

/// The interpreter has no machine code to keep.
bool keeps_code() { return default_target() != Target::interpreter; }

/// Root could otherwise write to any folder. This is done before main, which may compile a kernel.
const bool is_unprivileged = [] {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> none{};
  return std::getenv("UNPRIVILEGED") != nullptr && syscall(SYS_capset, &header, none.data()) == 0;
}();

TEST_CASE("a user of the cache" * doctest::skip()) {
  REQUIRE(is_unprivileged == (std::getenv("UNPRIVILEGED") != nullptr));
  set_log_callback([](LogLevel /*level*/, std::string_view line) { fmt::print("{}\n", line); });
  const char* size = std::getenv("SIZE");
  const int count = size != nullptr ? std::atoi(size) : 1001;
  const Stats before = stats();
  const Array<double> x(std::vector<double>(count, 0.5));
  Array<double> y = cos(x * 0) + x;
  jit([](View<double> a) { a[grid<1>()] *= 2; }, {.name = std::to_string(count)}).over(count)(y);
  CHECK(y.to_vector() == std::vector<double>(count, 3));
  fmt::print("[compiled {}, found {}]\n", stats().compilations - before.compilations,
             stats().cache_hits - before.cache_hits);
  set_log_callback({});
}

Finished use_cache(std::vector<std::string> variables = {}) {
  variables.insert(variables.begin(), {"ONEPASS_CACHE_LIMIT=", "ONEPASS_CACHE_DIR=cache"});
  return run_skipped_case("a user of the cache", variables);
}

bool compiled_none(const Finished& child) { return child.has_printed("[compiled 0, found 2]"); }
bool found_none(const Finished& child) { return child.has_printed(", found 0]"); }

std::vector<fs::path> files_in(const fs::path& folder) {
  std::error_code none;
  return {fs::directory_iterator(folder, none), {}};
}

/// A kernel that no other test has.
void compile_one(int number) {
  CHECK(vectorize<int(int)>([=](auto x) { return x + 7'654'321 + number; })(Array{0}).item() ==
        7'654'321 + number);
}

struct CacheInUse {
  explicit CacheInUse(std::size_t limit) {
    set_cache_dir("cache");
    set_cache_limit(limit);
  }
  ~CacheInUse() { set_cache_limit(0); }
};

TEST_CASE("a second process compiles nothing, whatever its sizes and names") {
  const EmptyFolder folder;
  CHECK(found_none(use_cache()));
  const Finished second = use_cache({"SIZE=4099"});
  CHECK(compiled_none(second) == keeps_code());
  CHECK(second.has_printed("from the disk cache") == keeps_code());
  CHECK(files_in("cache").empty() == !keeps_code());
  for (const fs::path& file : files_in("cache")) {
    CHECK(fs::status(file).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
    CHECK(fs::status(file.parent_path()).permissions() == fs::perms::owner_all);
  }
}

TEST_CASE("a damaged file is a miss, and is replaced") {
  if (!keeps_code()) return;
  const EmptyFolder folder;
  use_cache();
  const std::vector<fs::path> files = files_in("cache");
  const std::vector<std::function<void(const fs::path&)>> damages{
      [](const fs::path& file) { fs::resize_file(file, 0); },
      [](const fs::path& file) { fs::resize_file(file, fs::file_size(file) / 2); },
      [](const fs::path& file) {
        std::fstream stream(file);
        const auto middle = static_cast<std::streamoff>(fs::file_size(file) / 2);
        const int old = stream.seekg(middle).get();
        stream.seekp(middle).put(static_cast<char>(old ^ 1));
      },
      // Another kernel's entry, which is as another processor's would be.
      [&](const fs::path& file) {
        if (file == files.front()) fs::copy_file(files.back(), "spare");
        fs::rename(file, "next");
        fs::rename("spare", file);
        fs::rename("next", "spare");
      },
      [](const fs::path& file) { fs::permissions(file, fs::perms::all); },
      [](const fs::path& file) {
        fs::remove(file);
        mkfifo(file.c_str(), S_IRUSR | S_IWUSR);
      }};
  for (const auto& damage : damages) {
    for (const fs::path& file : files) damage(file);
    CHECK(found_none(use_cache()));
  }
  CHECK(compiled_none(use_cache()));
  CHECK(files_in("cache").size() == files.size());
}

TEST_CASE("code for another processor is a miss, and stays in the cache") {
  if (default_target() != Target::cpu) return;
  const EmptyFolder folder;
#ifdef __x86_64__
  const std::array processors{"ONEPASS_CPU=native", "ONEPASS_CPU=scalar-math", "ONEPASS_CPU=sse2"};
#else
  const std::array processors{"ONEPASS_CPU=native", "ONEPASS_CPU=scalar-math"};
#endif
  for (const char* processor : processors) CHECK(found_none(use_cache({processor})));
  CHECK(compiled_none(use_cache({processors[0]})));
}

TEST_CASE("a folder that others can write is neither read nor written") {
  if (!keeps_code()) return;
  const EmptyFolder folder;
  use_cache();
  fs::permissions("cache", fs::perms::group_write, fs::perm_options::add);
  const Finished shared = use_cache();
  CHECK(found_none(shared));
  CHECK(shared.has_printed("others may write to it"));

  fs::create_directory("open");
  fs::permissions("open", fs::perms::others_write, fs::perm_options::add);
  use_cache({"ONEPASS_CACHE_DIR=open"});
  CHECK(files_in("open").empty());

  fs::permissions("cache", fs::perms::owner_all);
  if (chown("cache", geteuid() + 1, -1) == 0) CHECK(use_cache().has_printed("another user"));
}

TEST_CASE("the cache lies under the XDG folder or the home, and results need neither") {
  if (!keeps_code()) return;
  const EmptyFolder folder;
  const std::string here = fs::current_path();
  use_cache({"ONEPASS_CACHE_DIR=", "XDG_CACHE_HOME=" + here + "/x", "HOME=" + here});
  CHECK(!files_in("x/onepass").empty());
  use_cache({"ONEPASS_CACHE_DIR=", "XDG_CACHE_HOME=relative", "HOME=" + here});
  CHECK(!files_in(".cache/onepass").empty());
  CHECK(
      use_cache({"ONEPASS_CACHE_DIR=", "XDG_CACHE_HOME=", "HOME="}).has_printed("no home folder"));
  CHECK(use_cache({"ONEPASS_CACHE_DIR=/proc/none"}).has_printed("cannot use the disk cache"));
  CHECK(use_cache({"ONEPASS_CACHE_LIMIT=lots"}).has_printed("give a size"));
  use_cache({"ONEPASS_CACHE_LIMIT=0"});
  CHECK(folder.files() == 2);
}

TEST_CASE("a read-only cache is read, and what it lacks is compiled") {
  if (!keeps_code()) return;
  const EmptyFolder folder;
  use_cache();
  constexpr fs::perms read_only = fs::perms::owner_read | fs::perms::owner_exec;
  fs::permissions("cache", read_only);
  for (const std::string limit : {"1G", "1.5g", "500MB", "64MiB", "1000000"})
    CHECK(compiled_none(use_cache({"UNPRIVILEGED=1", "ONEPASS_CACHE_LIMIT=" + limit})));
  fs::permissions("cache", fs::perms::owner_all);

  fs::create_directory("empty");
  fs::permissions("empty", read_only);
  const Finished child = use_cache({"UNPRIVILEGED=1", "ONEPASS_CACHE_DIR=empty"});
  CHECK((child.status == 0 && found_none(child)));
  CHECK(files_in("empty").empty());
}

TEST_CASE("processes that race leave each kernel once") {
  if (!keeps_code()) return;
  const EmptyFolder folder;
  std::vector<std::future<Finished>> children(4);
  for (auto& child : children) child = std::async(std::launch::async, [] { return use_cache(); });
  children.clear();
  CHECK(compiled_none(use_cache()));
  for (const fs::path& file : files_in("cache")) CHECK(file.extension() == ".kernel");
}

TEST_CASE("the cache stays under its limit, drops the oldest, and leaves other files alone") {
  const EmptyFolder folder;
  constexpr std::size_t limit = 96 << 10;
  const CacheInUse cache(limit);
  fs::create_directory("cache");
  fs::permissions("cache", fs::perms::owner_all);
  const fs::path theirs = "cache/notes.kernel";
  const fs::path left_over = "cache/" + std::string(32, 'a') + ".kernel.12.34";
  for (const fs::path& file : {theirs, left_over}) {
    std::ofstream(file) << std::string(60'000, 'x');
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  }
  for (int number = 0; number < 24; ++number) compile_one(number);
  std::uintmax_t bytes = 0;
  for (const fs::path& file : files_in("cache")) bytes += file != theirs ? fs::file_size(file) : 0;
  CHECK(bytes <= limit);
  CHECK(bytes > 0);
  CHECK(fs::exists(theirs));
  CHECK(fs::exists(left_over) == !keeps_code());
  CHECK_RAISES(ValueError, "set_cache_limit(0)", set_cache_dir(""));
}

TEST_CASE("a kernel that cannot be written still runs, and leaves nothing behind") {
  const EmptyFolder folder;
  const CacheInUse cache(1 << 20);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tiny{100, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &tiny);
  const Array<int> result = vectorize<int(int)>([](auto x) { return x ^ 0x5A5A5; })(Array{0});
  eval(result);
  setrlimit(RLIMIT_FSIZE, &usual);
  CHECK(result.item() == 0x5A5A5);
  CHECK(files_in("cache").empty());
}

}  // namespace
}  // namespace onepass::test
