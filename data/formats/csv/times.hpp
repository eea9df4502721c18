#pragma once

#include <cstdint>
#include <onepass/csv_options.hpp>
#include <optional>
#include <string_view>

namespace onepass::detail::inline data::csv {

/// What a text means as a time, in nanoseconds since 1970.
struct TimeReadings {
  [[nodiscard]] bool is_time() const { return in_order[0] || in_order[1] || in_order[2]; }
  [[nodiscard]] std::optional<std::int64_t> in(DateOrder order) const {
    return in_order[static_cast<int>(order)];
  }

  /// The time under each `DateOrder`, if the text is valid in that order.
  std::optional<std::int64_t> in_order[3];
  /// False if the text starts with a year of four digits, or has a month's name.
  bool needs_order = false;
  /// As in 03.04.2020, which nobody writes with the month first.
  bool has_points = false;
};

/// A date, with or without a time of day and a zone, or `NaT` for a missing one.
TimeReadings parse_time(std::string_view text);

/// The fast path for ISO 8601. After a failure, `parse_time` may still accept the text.
bool parse_plain_time(std::string_view text, std::int64_t& value);

}  // namespace onepass::detail::inline data::csv
