// The parts of a date, in UTC and the Gregorian calendar, and conversions of numbers to times.
#include <onepass/math.hpp>
#include <onepass/vectorize.hpp>

#include "data/formula/functions.hpp"
#include "data/formula/source.hpp"
#include "data/formula/times.hpp"
#include "frontend/array/tags.hpp"

namespace onepass::detail::inline data::formula {
namespace {

using Nanoseconds = Expr<std::int64_t>;

constexpr std::int64_t one_second = 1'000'000'000;
constexpr std::int64_t one_day = 86'400 * one_second;

/// Years start in March here, so that a leap day comes last, and the months' lengths follow a line.
/// The calendar repeats after 400 years, which have 146,097 days.
struct Date {
  /// From 1 March of the year 0 to 1970.
  static constexpr int days_to_1970 = 719'468;

  explicit Date(const Nanoseconds& time) : days(floor_divide(time, one_day)) {
    const auto quarter_days = 4 * (days + days_to_1970) + 3;
    const auto in_century = quarter_days % 146'097 | 3;
    const auto since_march = in_century % 1'461 / 4;
    const auto months = (5 * since_march + 2) / 153;
    day = since_march - (153 * months + 2) / 5 + 1;
    month = (months + 2) % 12 + 1;
    year = 100 * (quarter_days / 146'097) + in_century / 1'461 + (month <= 2);
  }

  /// The days since 1970 at which the month starts.
  static Expr<int> start_of(const Expr<int>& year, const Expr<int>& month) {
    const auto years = year - (month <= 2);
    return 365 * years + years / 4 - years / 100 + years / 400 +
           (153 * ((month + 9) % 12) + 2) / 5 - days_to_1970;
  }

  Expr<int> days, year, month, day;
};

const Array<>& times_in(const Term& term) {
  if (const auto* times = term.as<Times>()) return times->values;
  raise<TypeError>(
      "times are needed, not {}{}", describe(term),
      term.as<Array<>>() != nullptr ? "; for seconds since 1970, use to_datetime(x, 's')" : "");
}

/// Tracing it makes its divisors constants, which need no division.
template <class F>
Callable part_of_time(F part) {
  const auto traced_part = vectorize<std::int64_t(std::int64_t)>(
      [&](const Nanoseconds& time) {
        return where(time == missing_time, missing_time, part(time));
      },
      {.name = "calendar"});
  return {{"t"}, 1, [traced_part](const Arguments& in) -> Term {
            return with_tag(traced_part(untagged(times_in(in[0]))), Tag::integer);
          }};
}

/// The months in a step such as '3 months', 'quarter' or '1y', or 0 for a step of fixed length.
std::int64_t months_in(const std::vector<Amount>& step) {
  const auto [count, unit] = step.front();
  const std::int64_t each = unit == "month" || unit == "mo"    ? 1
                            : unit == "quarter" || unit == "q" ? 3
                            : unit == "year" || unit == "y"    ? 12
                                                               : 0;
  if (each == 0) return 0;
  const std::optional<std::int64_t> months = times_whole(count, each);
  if (step.size() > 1 || !months || *months < 1 || *months > 12'000)
    throw ValueError(
        "a step of months or years is a whole number of them, from 1 month to 1000 years");
  return *months;
}

Term floored(const Arguments& in) {
  static const auto to_months = vectorize<std::int64_t(std::int64_t, int)>(
      [](const Nanoseconds& time, const Expr<int>& step) {
        const Date date(time);
        const auto months = (12 * date.year + date.month - 1) / step * step;
        const auto days = Date::start_of(months / 12, months % 12 + 1);
        return where(time == missing_time || days < INT64_MIN / one_day, missing_time,
                     days * one_day);
      },
      {.name = "floor_time"});
  const auto* text = in[1].as<std::string>();
  if (text == nullptr)
    raise<TypeError>("step must be a string such as '5min', not {}", describe(in[1]));
  const bool is_duration = in[0].as<Durations>() != nullptr;
  const Array<>& times = is_duration ? *in[0].array() : times_in(in[0]);
  const Array<std::int64_t> x = untagged(times).as<std::int64_t>();
  const std::vector<Amount> amounts = amounts_in(*text);
  if (const std::int64_t months = amounts.empty() || is_duration ? 0 : months_in(amounts))
    return term_of(with_tag(to_months(x, months), Tag::time));

  const std::int64_t step = duration_in(*text);
  if (step <= 0) raise<ValueError>("the step {} is not positive", in_quotes(*text));
  // Weeks start on Monday, and 1970 started on a Thursday.
  const bool is_weeks = !is_duration && !amounts.empty() && amounts[0].unit.starts_with('w');
  const Array<std::int64_t> rest = mod(mod(x, step) + (is_weeks ? 3 * one_day - step : 0), step);
  return term_of(with_tag(where(x <= missing_time + rest, missing_time, x - rest), tag_of(times)));
}

/// A number of some unit in nanoseconds. One that is missing or out of range is missing.
Term converted(Tag tag, const Arguments& in) {
  const auto* unit = in[1].as<std::string>();
  if (unit == nullptr || is_temporal(in[0]) || is_complex(number_type(in[0])))
    throw TypeError("numbers and a unit are needed, as in (x, 's')");
  const std::int64_t each = duration_in(*unit);
  if (each <= 0) raise<ValueError>("the unit {} is not positive", in_quotes(*unit));
  const Array<> x = array_of(in[0]);
  const Array<double> real = x.astype<double>();
  // The whole units are converted exactly, since a double has fewer digits than a time.
  const Array<std::int64_t> exact =
      is_integral(x.dtype()) ? untagged(x).astype<std::int64_t>() * each
                             : trunc(real).astype<std::int64_t>() * each +
                                   rint((real - trunc(real)) * each).astype<std::int64_t>();
  return term_of(with_tag(where(abs(real * each) < 0x1p63, exact, missing_time), tag));
}

}  // namespace

void add_calendar(Callables& table) {
  using Time = const Nanoseconds&;
  table["year"] = part_of_time([](Time t) { return Date(t).year; });
  table["quarter"] = part_of_time([](Time t) { return (Date(t).month + 2) / 3; });
  table["month"] = part_of_time([](Time t) { return Date(t).month; });
  table["day"] = part_of_time([](Time t) { return Date(t).day; });
  table["weekday"] = part_of_time([](Time t) { return mod(Date(t).days + 3, 7); });
  table["dayofyear"] = part_of_time([](Time t) {
    const Date date(t);
    return date.days - Date::start_of(date.year, 1) + 1;
  });
  // By ISO 8601, a week belongs to the year of its Thursday.
  table["week"] = part_of_time([](Time t) {
    const Date date(t);
    const auto thursday = date.days - mod(date.days + 3, 7) + 3;
    const auto year = date.year + (thursday >= Date::start_of(date.year + 1, 1)) -
                      (thursday < Date::start_of(date.year, 1));
    return (thursday - Date::start_of(year, 1)) / 7 + 1;
  });
  table["hour"] = part_of_time([](Time t) { return mod(t, one_day) / (3600 * one_second); });
  table["minute"] =
      part_of_time([](Time t) { return mod(t, 3600 * one_second) / (60 * one_second); });
  table["second"] = part_of_time([](Time t) { return mod(t, 60 * one_second) / one_second; });
  table["floor_time"] = {{"t", "step"}, 2, floored};
  table["to_datetime"] = {{"x", "unit"}, 2, std::bind_front(converted, Tag::time)};
  table["to_timedelta"] = {{"x", "unit"}, 2, std::bind_front(converted, Tag::duration)};
}

}  // namespace onepass::detail::inline data::formula
