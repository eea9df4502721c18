#include "data/table/time_text.hpp"

#include <fmt/format.h>

#include <chrono>

namespace onepass::detail::inline data {

std::string time_text(std::int64_t nanoseconds, bool shows_midnight) {
  constexpr std::int64_t second = 1'000'000'000;
  constexpr std::int64_t day = 86'400 * second;
  const bool is_before = nanoseconds % day < 0;
  const std::int64_t of_day = nanoseconds % day + (is_before ? day : 0);
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(nanoseconds / day - (is_before ? 1 : 0)))};
  std::string text =
      fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  if (of_day == 0 && !shows_midnight) return text;

  const std::int64_t seconds = of_day / second;
  text += fmt::format(" {:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (of_day % second == 0) return text;
  text += fmt::format(".{:09}", of_day % second);
  while (text.ends_with("000")) text.resize(text.size() - 3);
  return text;
}

}  // namespace onepass::detail::inline data
