// The calendar in formulas, against that of <chrono>.
#include <chrono>

#include "support/test.hpp"

namespace onepass::test {
namespace {

using namespace std::chrono;
using Time = sys_time<nanoseconds>;
using Numbers = std::vector<std::int64_t>;

std::int64_t count_of(Time time) { return time.time_since_epoch().count(); }

TEST_CASE("the parts of a time are those of the Gregorian calendar, from 1678 to 2261") {
  std::vector<Time> times(2000);
  Time next = sys_days(1678y / 2 / 1);
  for (Time& time : times) time = next += 106 * 24h + 3h + 7min + 11s + 5ns;
  for (const year leap : {1900y, 2000y, 2024y}) times.push_back(sys_days(leap / 3 / 1) - 1ns);
  Numbers counts(times.size());
  std::ranges::transform(times, counts.begin(), count_of);
  Table table;
  table.set_time("t", Array(counts));

  const auto check = [&](const std::string& formula, const auto& expected) {
    CAPTURE(formula);
    Numbers numbers;
    for (const Time time : times) {
      const sys_days day = floor<days>(time);
      numbers.push_back(expected(year_month_day(day), hh_mm_ss(time - day)));
    }
    CHECK(evaluate(formula, table).as<std::int64_t>().to_vector() == numbers);
  };
  check("year(t)", [](auto date, auto) { return int{date.year()}; });
  check("month(t)", [](auto date, auto) { return unsigned{date.month()}; });
  check("quarter(t)", [](auto date, auto) { return (unsigned{date.month()} - 1) / 3 + 1; });
  check("day(t)", [](auto date, auto) { return unsigned{date.day()}; });
  check("weekday(t)", [](auto date, auto) { return weekday(date).iso_encoding() - 1; });
  check("dayofyear(t)",
        [](auto date, auto) { return (sys_days(date) - sys_days(date.year() / 1 / 0)).count(); });
  check("week(t)", [](auto date, auto) {
    const sys_days thursday = sys_days(date) - (weekday(date) - Monday) + days(3);
    return (thursday - sys_days(year_month_day(thursday).year() / 1 / 1)).count() / 7 + 1;
  });
  check("hour(t)", [](auto, auto clock) { return clock.hours().count(); });
  check("minute(t)", [](auto, auto clock) { return clock.minutes().count(); });
  check("second(t)", [](auto, auto clock) { return clock.seconds().count(); });
  check("floor_time(t, 'month')",
        [](auto date, auto) { return count_of(sys_days(date.year() / date.month() / 1)); });
  check("floor_time(t, '1w')",
        [](auto date, auto) { return count_of(sys_days(date) - (weekday(date) - Monday)); });
  check("floor_time(t, '15min')", [](auto date, auto clock) {
    return count_of(sys_days(date) + clock.hours() + clock.minutes() / 15 * 15);
  });
}

TEST_CASE("durations are written as text, and a missing time stays missing") {
  Table table;
  table.set_time("t", Array<std::int64_t>{0, INT64_MIN});
  table.set("seconds", Array{1.5, not_a_number});
  const auto counts = [&](const std::string& formula) {
    return evaluate(formula, table).as<std::int64_t>().to_vector();
  };
  CHECK(counts("t + '1h 30min'") == Numbers{5'400'000'000'000, INT64_MIN});
  CHECK(counts("t - '1.5 ms'") == Numbers{-1'500'000, INT64_MIN});
  CHECK(counts("to_datetime(seconds, 's')") == Numbers{1'500'000'000, INT64_MIN});
  CHECK(counts("t + to_timedelta(seconds, 'us')") == Numbers{1'500, INT64_MIN});
  CHECK(counts("floor_time(t, '1 year')") == Numbers{0, INT64_MIN});
  CHECK(holds(evaluate("isna(year(t))", table), {0, 1}));
  CHECK(holds(evaluate("t - t < '1s'", table), {1, 0}));
  CHECK_RAISES(ValueError, "is not a duration", evaluate("floor_time(t, '5m')", table));
  CHECK_RAISES(ValueError, "is not a duration", evaluate("t + '1 month'", table));
  CHECK_RAISES(TypeError, "to_datetime", evaluate("year(seconds)", table));
}

}  // namespace
}  // namespace onepass::test
