#include "data/formats/csv/times.hpp"

#include <chrono>

#include "data/formats/csv/cells.hpp"
#include "data/table/host_columns.hpp"

namespace onepass::detail::inline data::csv {
namespace {

constexpr std::int64_t second = 1'000'000'000;

/// A number, or the name of a month.
struct Field {
  int value = 0;
  int digits = 0;

  [[nodiscard]] bool is_name() const { return digits == 0 && value > 0; }
  [[nodiscard]] bool is_short() const { return digits == 1 || digits == 2; }
  /// Two digits mean 1969 to 2068, as in POSIX.
  [[nodiscard]] int year() const {
    return digits == 4 ? value : digits == 2 ? value + (value < 69 ? 2000 : 1900) : 0;
  }
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }

  /// Gives the character taken, or zero.
  char take_any(std::string_view choices) {
    for (const char c : choices) {
      if (!rest_.starts_with(c)) continue;
      rest_.remove_prefix(1);
      return c;
    }
    return '\0';
  }

  bool take_word(std::string_view word) {
    if (!is_word(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  Field number(int most_digits) {
    Field field;
    for (; field.digits < most_digits && !is_done() && is_digit(rest_[0]); ++field.digits) {
      field.value = 10 * field.value + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    return field;
  }

  Field number_or_month() {
    static constexpr std::string_view months[] = {"january",   "february", "march",    "april",
                                                  "may",       "june",     "july",     "august",
                                                  "september", "october",  "november", "december"};
    if (is_done() || is_digit(rest_[0])) return number(4);
    for (int i = 0; i < 12; ++i) {
      if (take_word(months[i]) || (i == 8 && take_word("sept")) ||
          take_word(months[i].substr(0, 3)))
        return {i + 1, 0};
    }
    return {};
  }

  /// All that follows the date, as nanoseconds from its midnight in UTC.
  std::optional<std::int64_t> time_of_day() {
    if (is_done()) return 0;
    if (!take_word(", ") && !take_any("T ")) return std::nullopt;
    Field hour = number(2);
    if (!hour.is_short() || !take_any(":")) return std::nullopt;
    const Field minute = number(2);
    const Field seconds = take_any(":") ? number(2) : Field{0, 2};
    if (minute.digits != 2 || seconds.digits != 2) return std::nullopt;
    const std::optional<int> nanoseconds = fraction();
    if (!nanoseconds) return std::nullopt;

    if (!take_any(" ")) take_word("\u202F");
    if (const bool is_late = take_word("pm"); is_late || take_word("am")) {
      if (hour.value < 1 || hour.value > 12) return std::nullopt;
      hour.value = hour.value % 12 + (is_late ? 12 : 0);
      take_any(" ");
    }
    if (hour.value > 23 || minute.value > 59 || seconds.value > 59) return std::nullopt;
    const std::optional<int> zone = minutes_ahead();
    if (!zone || !is_done()) return std::nullopt;
    const std::int64_t minutes = 60 * hour.value + minute.value - *zone;
    return (60 * minutes + seconds.value) * second + *nanoseconds;
  }

  /// All that is left, as hours and minutes with or without seconds.
  std::optional<__int128> clock() {
    const Field hours = number(9);
    if (hours.digits == 0 || !take_any(":")) return std::nullopt;
    const Field minutes = number(2);
    const bool has_seconds = take_any(":") != '\0';
    const Field seconds = has_seconds ? number(2) : Field{0, 2};
    const std::optional<int> nanoseconds = has_seconds ? fraction() : 0;
    if (minutes.digits != 2 || seconds.digits != 2 || minutes.value > 59 || seconds.value > 59 ||
        !nanoseconds || !is_done())
      return std::nullopt;
    return ((__int128{60} * hours.value + minutes.value) * 60 + seconds.value) * second +
           *nanoseconds;
  }

  /// All that follows the P of an ISO 8601 duration.
  std::optional<__int128> period() {
    std::optional<__int128> total;
    const auto add = [&](std::string_view unit, int seconds) {
      Scanner ahead = *this;
      const bool is_negative = ahead.take_any("-") != '\0';
      const Field count = ahead.number(9);
      const std::optional<int> billionths = ahead.fraction();
      if (count.digits == 0 || !billionths || !ahead.take_any(unit)) return;
      const __int128 length = (__int128{count.value} * second + *billionths) * seconds;
      total = total.value_or(0) + (is_negative ? -length : length);
      *this = ahead;
    };
    add("W", 7 * 86'400);
    add("D", 86'400);
    if (take_any("T")) {
      add("H", 3600);
      add("M", 60);
      add("S", 1);
    }
    return is_done() ? total : std::nullopt;
  }

 private:
  /// In billionths, and zero if there is no mark.
  std::optional<int> fraction() {
    Field field = take_any(".,") ? number(9) : Field{0, 9};
    if (field.digits == 0) return std::nullopt;
    for (; field.digits < 9; ++field.digits) field.value *= 10;
    return field.value;
  }

  std::optional<int> minutes_ahead() {
    if (is_done() || take_any("Z")) return 0;
    if (!take_word("utc")) take_word("gmt");
    const char sign = take_any("+-");
    if (sign == '\0') return 0;
    const Field hours = number(2);
    take_any(":");
    const Field minutes = number(2);
    if (!hours.is_short() || hours.value > 23 || minutes.digits == 1 || minutes.value > 59)
      return std::nullopt;
    return (sign == '-' ? -1 : 1) * (60 * hours.value + minutes.value);
  }

  std::string_view rest_;
};

/// Nanoseconds since 1970, if the date is valid and in range. <chrono> would do this with branches
/// that depend on the month.
inline std::optional<std::int64_t> time_at(int year, int month, int day, std::int64_t of_day) {
  static constexpr int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  if (year < 1677 || month < 1 || month > 12 || day < 1) return std::nullopt;
  if (day > days_before[month] - days_before[month - 1]) {
    if (month != 2 || day != 29 || !std::chrono::year(year).is_leap()) return std::nullopt;
  }
  const unsigned last_february = year - (month <= 2 ? 1 : 0);
  const int leap_days =
      static_cast<int>(last_february / 4 - last_february / 100 + last_february / 400);
  constexpr int leap_days_before_1970 = 477;
  const __int128 days =
      365 * (year - 1970) + leap_days - leap_days_before_1970 + days_before[month - 1] + day - 1;
  const __int128 time = days * (86'400 * second) + of_day;
  if (time <= missing_time || time > INT64_MAX) return std::nullopt;
  return static_cast<std::int64_t>(time);
}

std::optional<__int128> read_duration(Scanner scanner, bool is_lenient) {
  const int sign = scanner.take_any("-") ? -1 : 1;
  const auto with_sign = [&](std::optional<__int128> length) {
    return length && is_lenient ? std::optional(sign * *length) : std::nullopt;
  };
  if (scanner.take_any("P")) return with_sign(scanner.period());
  Scanner from_start = scanner;
  const Field days = scanner.number(9);
  if (days.digits == 0 || !scanner.take_word(" day")) return with_sign(from_start.clock());
  const __int128 length = __int128{days.value} * 86'400 * second;
  if (!scanner.take_any("s") && !is_lenient) return std::nullopt;
  if (scanner.is_done()) return sign * length;
  if (is_lenient) scanner.take_any(",");
  if (!scanner.take_any(" ")) return std::nullopt;
  // The minus belongs to the days alone. Without the plus, that is open to doubt.
  if (!scanner.take_any("+") && sign < 0 && !is_lenient) return std::nullopt;
  const std::optional<__int128> clock = scanner.clock();
  return clock ? std::optional(sign * length + *clock) : std::nullopt;
}

}  // namespace

TimeReadings parse_time(std::string_view text) {
  bool is_far = false;
  const auto in_any_order = [&](std::optional<std::int64_t> time) {
    return TimeReadings{.in_order = {time, time, time}, .is_far = is_far};
  };
  if (text == "NaT") return in_any_order(missing_time);
  Scanner scanner(text);
  const Field a = scanner.number_or_month();
  const char mark = scanner.take_any("-/. ");
  const bool is_spaced = mark == '.' && scanner.take_any(" ");
  const Field b = scanner.number_or_month();
  if (a.is_name()) scanner.take_any(",");
  if (mark == '\0' || !scanner.take_any({&mark, 1})) return {};
  if (is_spaced) scanner.take_any(" ");
  const Field c = scanner.number(4);
  if (mark == '.' && a.digits == 4) scanner.take_any(".");
  const std::optional<std::int64_t> of_day = scanner.time_of_day();
  if (!of_day) return {};

  const auto time = [&](Field year, Field month, Field day) {
    const bool is_whole = (month.is_name() || month.is_short()) && day.is_short();
    const auto found =
        is_whole ? time_at(year.year(), month.value, day.value, *of_day) : std::nullopt;
    if (!found && is_whole && year.digits == 4 && (year.value <= 1677 || year.value >= 2262))
      is_far = is_far || year.value % 9999 == 0 || time_at(2000, month.value, day.value, 0);
    is_far = is_far || (is_whole && year.value == 1900 && month.value == 1 && day.value == 0);
    return found;
  };
  if (a.is_name()) return in_any_order(time(c, a, b));
  if (b.is_name()) return in_any_order(a.digits == 4 ? time(a, b, c) : time(c, b, a));
  // 2020.1.2, 1.2.10 and 10-11-12 are more likely to be versions or part numbers.
  if (mark == ' ' || (mark == '.' && c.digits != 4 && (a.digits < 2 || b.digits + c.digits < 4)))
    return {};
  if (a.digits == 4) return in_any_order(time(a, b, c));
  if (mark == '-' && c.digits != 4) return {};
  TimeReadings readings{
      {time(c, b, a), time(c, a, b), time(a, b, c)}, true, mark == '.' && c.digits == 4, is_far};
  const auto is_month = [](Field field) { return field.value >= 1 && field.value <= 12; };
  if (is_far && is_month(a) != is_month(b))
    readings.far_order = is_month(a) ? DateOrder::month_first : DateOrder::day_first;
  return readings;
}

bool is_infinity(std::string_view text) {
  return is_word(text, "infinity") || is_word(text, "-infinity");
}

std::optional<std::int64_t> parse_duration(std::string_view text, Reading reading) {
  const std::optional<__int128> length = read_duration(Scanner(text), reading == Reading::as_told);
  if (!length || *length <= missing_time || *length > INT64_MAX) return std::nullopt;
  return static_cast<std::int64_t>(*length);
}

[[gnu::flatten]] bool parse_plain_time(std::string_view text, std::int64_t& value) {
  if (text.size() < 10 || text[4] != '-' || text[7] != '-') return false;
  bool are_digits = true;
  const auto pair = [&](int at) {
    are_digits &= is_digit(text[at]) && is_digit(text[at + 1]);
    return 10 * (text[at] - '0') + (text[at + 1] - '0');
  };
  const int year = 100 * pair(0) + pair(2);
  const int month = pair(5);
  const int day = pair(8);
  const auto of_day = text.size() == 10 ? 0 : Scanner(text.substr(10)).time_of_day();
  const auto time = are_digits && of_day ? time_at(year, month, day, *of_day) : std::nullopt;
  value = time.value_or(0);
  return time.has_value();
}

}  // namespace onepass::detail::inline data::csv
