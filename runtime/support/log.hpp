// Lines for the application's log callback. Without one, they go nowhere.
#pragma once

#include <fmt/format.h>

#include <onepass/settings.hpp>

namespace onepass::detail::inline runtime {

void log_line(LogLevel level, fmt::string_view format, fmt::format_args arguments) noexcept;

template <class... Args>
void write_log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) noexcept {
  log_line(level, format, fmt::make_format_args(args...));
}

}  // namespace onepass::detail::inline runtime
