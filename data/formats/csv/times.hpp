#pragma once

#include <cstdint>
#include <onepass/csv_options.hpp>
#include <optional>
#include <string_view>

#include "data/formats/csv/numbers.hpp"

namespace onepass::detail::inline data::csv {

/// What a text means as a time, in nanoseconds since 1970.
struct TimeReadings {
  [[nodiscard]] bool is_time() const { return in_order[0] || in_order[1] || in_order[2]; }
  [[nodiscard]] bool is_date() const { return is_time() || is_far; }
  [[nodiscard]] std::optional<std::int64_t> in(DateOrder order) const {
    return in_order[static_cast<int>(order)];
  }
  [[nodiscard]] bool allows(DateOrder order) const { return in(order) || far_order == order; }

  /// The time under each `DateOrder`, if the text is valid in that order.
  std::optional<std::int64_t> in_order[3];
  /// False if the text starts with a year of four digits, or has a month's name.
  bool needs_order = false;
  /// As in 03.04.2020, which nobody writes with the month first.
  bool has_points = false;
  /// A date that nanoseconds cannot reach, or a stand-in for one: 9999-12-31, 0000-00-00 or Excel's
  /// 1/0/1900.
  bool is_far = false;
  /// The order that such a date shows, as 12/31/9999 does.
  std::optional<DateOrder> far_order{};
};

/// A date, with or without a time of day and a zone, or `NaT` for a missing one.
TimeReadings parse_time(std::string_view text);

/// How PostgreSQL and DuckDB write a time before or after all others. It is a number too.
bool is_infinity(std::string_view text);

/// Nanoseconds, from the forms of pandas: `3 days` and `-1 days +23:00:00.250`. `Reading::as_told`
/// also takes `1 day, 2:00:00`, `-01:30:00` and ISO 8601 without years and months.
std::optional<std::int64_t> parse_duration(std::string_view text, Reading reading);

/// The fast path for ISO 8601. After a failure, `parse_time` may still accept the text.
bool parse_plain_time(std::string_view text, std::int64_t& value);

}  // namespace onepass::detail::inline data::csv
