// Durations as people type them in a formula: '5min', '1h 30min', '2 days' or '01:30:00'.
#include <algorithm>

#include "data/formats/csv/times.hpp"
#include "data/formula/source.hpp"
#include "data/formula/times.hpp"

namespace onepass::detail::inline data::formula {
namespace {

std::optional<std::int64_t> length_of(std::string_view unit) {
  constexpr std::int64_t second = 1'000'000'000;
  struct Unit {
    std::int64_t nanoseconds;
    std::array<std::string_view, 3> names;
  };
  constexpr std::array<Unit, 8> units{{{1, {"ns", "nanosecond"}},
                                       {1'000, {"us", "microsecond"}},
                                       {1'000'000, {"ms", "millisecond"}},
                                       {second, {"s", "sec", "second"}},
                                       {60 * second, {"min", "minute"}},
                                       {3'600 * second, {"h", "hr", "hour"}},
                                       {86'400 * second, {"d", "day"}},
                                       {604'800 * second, {"w", "week"}}}};
  for (const auto& [nanoseconds, names] : units) {
    if (std::ranges::count(names, unit) > 0) return nanoseconds;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Amount> amounts_in(std::string_view text) {
  const auto take = [&](std::string_view letters) {
    const std::string_view taken = text.substr(0, text.find_first_not_of(letters));
    text.remove_prefix(taken.size());
    return taken;
  };
  std::vector<Amount> amounts;
  for (take(" "); !text.empty(); take(" ")) {
    const std::string_view count = take("0123456789.");
    take(" ");
    std::string unit(take("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"));
    // To pandas, MS is the start of a month.
    if (unit.empty() || unit == "MS" || (count.empty() && !amounts.empty())) return {};
    for (char& letter : unit) letter |= 'a' - 'A';
    if (unit.size() > 2 && unit.ends_with('s')) unit.pop_back();
    amounts.push_back({count.empty() ? "1" : count, unit});
  }
  return amounts;
}

std::optional<std::int64_t> times_whole(std::string_view count, std::int64_t each) {
  constexpr std::size_t most_digits = 20;
  if (count.size() > most_digits || count == "." || std::ranges::count(count, '.') > 1)
    return std::nullopt;
  Whole product = 0;
  Whole divisor = 0;
  for (const char digit : count) {
    divisor = digit == '.' ? 1 : 10 * divisor;
    if (digit != '.') product = 10 * product + Whole{each} * (digit - '0');
  }
  divisor = std::max<Whole>(divisor, 1);
  if (product % divisor != 0 || product / divisor > INT64_MAX) return std::nullopt;
  return static_cast<std::int64_t>(product / divisor);
}

std::optional<std::int64_t> duration_if_any(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  const std::vector<Amount> amounts =
      amounts_in(text.substr(is_negative || text.starts_with('+') ? 1 : 0));
  std::optional<std::int64_t> total =
      amounts.empty() ? std::nullopt : std::optional<std::int64_t>(0);
  for (const auto& [count, unit] : amounts) {
    const std::optional<std::int64_t> each = length_of(unit);
    const std::optional<std::int64_t> part = each ? times_whole(count, *each) : std::nullopt;
    if (!total || !part || __builtin_add_overflow(*total, *part, &*total)) total.reset();
  }
  if (total) return is_negative ? -*total : *total;
  return csv::parse_duration(text, csv::Reading::as_told);
}

std::int64_t duration_in(std::string_view text) {
  if (const std::optional<std::int64_t> found = duration_if_any(text)) return *found;
  raise<ValueError>(
      "{} is not a duration of whole nanoseconds up to 292 years; write it as '90s', '1h 30min' or "
      "'2 days', with the units ns, us, ms, s, min, h, d and w",
      in_quotes(text));
}

}  // namespace onepass::detail::inline data::formula
