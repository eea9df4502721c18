#include "runtime/device/disk_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdlib>

#include "ir/core/strict_floats.hpp"
#include "ir/core/types.hpp"
#include "runtime/device/cache_folder.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/build_id.hpp"
#include "runtime/support/counters.hpp"
#include "runtime/support/fork.hpp"
#include "runtime/support/log.hpp"

namespace onepass {
namespace detail::inline runtime {
namespace {

namespace fs = std::filesystem;

/// Reads an environment variable, except in a program with raised privileges, whose caller must not
/// choose the code that it runs.
std::string_view variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

fs::path default_folder() {
  if (const fs::path chosen = variable("ONEPASS_CACHE_DIR"); !chosen.empty())
    return fs::absolute(chosen);
  if (const fs::path xdg = variable("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "onepass";
  // Under sudo, HOME may be another user's, who could not use a folder made there by this process.
  const fs::path home = variable("HOME");
  struct stat status{};
  if (!home.is_absolute() || stat(home.c_str(), &status) != 0 || status.st_uid != geteuid())
    throw IoError("this user has no home folder; set ONEPASS_CACHE_DIR");
  return home / ".cache" / "onepass";
}

std::uint64_t default_limit() {
  const StrictFloats strict;
  const std::string_view text = variable("ONEPASS_CACHE_LIMIT");
  if (text.empty()) return std::uint64_t{256} << 20;
  double count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  std::string_view unit(end, text.data() + text.size());
  if (const std::size_t at = std::string_view("KkMmGg").find(unit.substr(0, 1));
      !unit.empty() && at != std::string_view::npos) {
    count = std::ldexp(count, 10 * static_cast<int>(at / 2 + 1));
    unit.remove_prefix(unit.substr(1).starts_with('i') ? 2 : 1);
  }
  const bool has_unit = unit.empty() || unit == "B" || unit == "b";
  if (error != std::errc{} || !has_unit || !(count >= 0 && count < 0x1p63))
    raise<IoError>("ONEPASS_CACHE_LIMIT is \"{}\"; give a size such as 0, 500M or 2G", text);
  return static_cast<std::uint64_t>(count);
}

struct Settings {
  Mutex mutex;
  std::optional<fs::path> folder;
  std::optional<std::uint64_t> limit;
};

Settings& settings() {
  static Settings& instance = *new Settings;
  return instance;
}

/// One kernel's entry in the cache. It does nothing if the cache is off or unusable.
class Entry {
 public:
  explicit Entry(const Hash& key) : key_(key) {
    attempt([&] {
      {
        Settings& chosen = settings();
        const std::lock_guard lock(chosen.mutex);
        limit_ = chosen.limit ? *chosen.limit : default_limit();
        if (limit_ == 0) return;
        if (!chosen.folder) chosen.folder = default_folder();
        path_ = *chosen.folder;
      }
      if (build_id().empty()) throw IoError("the library was linked without --build-id");
      key_.add(build_id());
      folder_.emplace(path_);
    });
  }

  [[nodiscard]] std::optional<std::string> read() const {
    return folder_ ? folder_->read(key_) : std::nullopt;
  }

  void write(std::string_view code) const {
    attempt([&] {
      if (!folder_) return;
      const Timed timed(Activity::compiling, "write to the cache");
      const std::uint64_t bytes = folder_->write(key_, code);
      // Listing a full folder takes longer than compiling, and processes share no count of bytes.
      // So the key serves as a random number, for about one listing in each 64th of the limit that
      // is written.
      if (key_.low % (limit_ / 64 + 1) < bytes) folder_->shrink_to(limit_ - limit_ / 8);
    });
  }

 private:
  template <class Work>
  void attempt(const Work& work) const {
    try {
      work();
    } catch (const std::runtime_error& error) {
      write_log(LogLevel::warning, "cannot use the disk cache{}{}: {}", path_.empty() ? "" : " ",
                path_.string(), error.what());
    }
  }

  Hash key_;
  std::uint64_t limit_ = 0;
  fs::path path_;
  std::optional<CacheFolder> folder_;
};

}  // namespace

void load_or_compile(std::string_view target, Hash key, const std::function<std::string()>& compile,
                     const std::function<void(const std::string&)>& load) {
  const Entry entry(key);
  if (const std::optional<std::string> code = entry.read()) {
    try {
      const Timed timed(Activity::compiling, "load from the cache");
      load(*code);
      ++counters.cache_hits;
      write_log(LogLevel::info, "{}: took a kernel from the disk cache", target);
      return;
    } catch (const DeviceError& error) {
      write_log(LogLevel::warning, "a kernel from the disk cache is compiled anew: {}",
                error.what());
    }
  }
  const auto start = std::chrono::steady_clock::now();
  const std::string code = compile();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  ++counters.compilations;
  write_log(LogLevel::info, "{}: compiled a kernel in {:.1f} ms", target, time.count());
  load(code);
  entry.write(code);
}

}  // namespace detail::inline runtime

void set_cache_dir(const std::string& path) {
  std::error_code error;
  std::filesystem::path folder = std::filesystem::absolute(path, error);
  if (error) {
    detail::raise<ValueError>(
        "set_cache_dir: \"{}\" names no folder; set_cache_limit(0) turns the cache off", path);
  }
  const std::lock_guard lock(detail::settings().mutex);
  detail::settings().folder = std::move(folder);
}

void set_cache_limit(std::size_t bytes) {
  const std::lock_guard lock(detail::settings().mutex);
  detail::settings().limit = bytes;
}

}  // namespace onepass
