#pragma once

#include <cstdint>
#include <onepass/column_kind.hpp>
#include <string>

namespace onepass::detail::inline data {

/// ISO 8601 in UTC, without a zone, and no longer than it must be: `2020-04-03`,
/// `2020-04-03 12:30:00` or `2020-04-03 12:30:00.250`. The time must not be missing.
std::string time_text(std::int64_t nanoseconds);

/// For people: `01:30:00`, `-00:00:00.250` or `2d 00:00:01`. The duration must not be missing.
std::string duration_text(std::int64_t nanoseconds);

/// For a message: says that a time or a duration is out of range, and shows it.
std::string out_of_range_text(ColumnKind kind, long double nanoseconds);

}  // namespace onepass::detail::inline data
