#include "runtime/log.hpp"

#include <mutex>
#include <utility>

namespace onepass {
namespace {

struct Log {
  std::mutex mutex;
  std::function<void(LogLevel, std::string_view)> callback;
  std::string last_warning;
};

Log& the_log() {
  static Log& instance = *new Log;
  return instance;
}

}  // namespace

void set_log_callback(std::function<void(LogLevel, std::string_view)> callback) {
  const std::lock_guard lock(the_log().mutex);
  the_log().callback.swap(callback);
  the_log().last_warning.clear();
}

void detail::log_line(LogLevel level, fmt::string_view format,
                      fmt::format_args arguments) noexcept {
  try {
    Log& log = the_log();
    const std::lock_guard lock(log.mutex);
    if (!log.callback) return;
    const std::string line = fmt::vformat(format, arguments);
    if (level == LogLevel::warning && std::exchange(log.last_warning, line) == line) return;
    log.callback(level, line);
  } catch (...) {
    return;  // A line that is lost is no reason to fail the work.
  }
}

}  // namespace onepass
