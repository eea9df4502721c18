#include "runtime/support/log.hpp"

#include <pthread.h>

#include <memory>
#include <mutex>
#include <utility>

namespace onepass {
namespace {

struct Log {
  std::mutex mutex;
  std::function<void(LogLevel, std::string_view)> callback;
  std::string last_warning;
};

Log& the_log = *new Log;

// A fork cannot wait for the application's callback, so a child starts with a new lock.
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&the_log.mutex); });

}  // namespace

void set_log_callback(std::function<void(LogLevel, std::string_view)> callback) {
  const std::lock_guard lock(the_log.mutex);
  the_log.callback.swap(callback);
  the_log.last_warning.clear();
}

void detail::log_line(LogLevel level, fmt::string_view format,
                      fmt::format_args arguments) noexcept {
  try {
    const std::lock_guard lock(the_log.mutex);
    if (!the_log.callback) return;
    const std::string line = fmt::vformat(format, arguments);
    if (level == LogLevel::warning && std::exchange(the_log.last_warning, line) == line) return;
    the_log.callback(level, line);
  } catch (...) {
    return;  // A line that is lost is no reason to fail the work.
  }
}

}  // namespace onepass
