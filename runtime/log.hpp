// Lines for the application's log callback. Without one, they go nowhere.
#pragma once

#include <fmt/core.h>

#include <onepass/settings.hpp>

namespace onepass::detail {

void log_line(LogLevel level, fmt::string_view format, fmt::format_args arguments) noexcept;

template <class... Args>
void write_log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) noexcept {
  log_line(level, format, fmt::make_format_args(args...));
}

}  // namespace onepass::detail
