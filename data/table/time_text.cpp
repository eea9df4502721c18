#include "data/table/time_text.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>

namespace onepass::detail::inline data {
namespace {

constexpr std::int64_t second = 1'000'000'000;
constexpr std::int64_t day = 86'400 * second;

std::string clock_text(std::int64_t of_day) {
  const std::int64_t seconds = of_day / second;
  std::string text =
      fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (of_day % second == 0) return text;
  text += fmt::format(".{:09}", of_day % second);
  while (text.ends_with("000")) text.resize(text.size() - 3);
  return text;
}

std::string date_text(std::int64_t days) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

}  // namespace

std::string time_text(std::int64_t nanoseconds) {
  const bool is_before = nanoseconds % day < 0;
  const std::int64_t of_day = nanoseconds % day + (is_before ? day : 0);
  const std::string text = date_text(nanoseconds / day - (is_before ? 1 : 0));
  return of_day == 0 ? text : text + ' ' + clock_text(of_day);
}

std::string duration_text(std::int64_t nanoseconds) {
  const std::int64_t length = nanoseconds < 0 ? -nanoseconds : nanoseconds;
  return fmt::format("{}{}{}", nanoseconds < 0 ? "-" : "",
                     length >= day ? fmt::format("{}d ", length / day) : "",
                     clock_text(length % day));
}

std::string out_of_range_text(ColumnKind kind, long double nanoseconds) {
  // The calendar of <chrono> ends some 32,000 years away.
  constexpr double most_days = 1e7;
  const auto days = static_cast<double>(std::floor(nanoseconds / day));
  const bool is_time = kind == ColumnKind::time;
  const std::string value = !is_time ? fmt::format("a duration of {} days", days)
                            : std::abs(days) < most_days
                                ? "the time " + date_text(static_cast<std::int64_t>(days))
                                : fmt::format("a time {} days from 1970", days);
  return fmt::format("{}, which 64 bits of nanoseconds cannot hold (they span {})", value,
                     is_time ? "the years 1678 to 2261" : "292 years");
}

}  // namespace onepass::detail::inline data
