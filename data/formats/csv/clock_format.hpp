// How times and durations are written. All cells of a column show the same part of the time of day,
// since other readers take the format from the first cell.
#pragma once

#include <cstdint>
#include <onepass/column_kind.hpp>
#include <span>
#include <string>
#include <string_view>

namespace onepass::detail::inline data::csv {

/// The longest clock. A format is a length of this, so a cell gets a finer one by growing.
inline constexpr std::string_view zero_clock = " 00:00:00.000000000";

/// The least length that shows all the values in full.
std::size_t clock_length(ColumnKind kind, std::span<const std::int64_t> values);

/// As pandas writes them: `2020-01-15 13:30:00.250` and `-1 days +23:00:00`. Nothing if missing.
void append_temporal(std::string& out, ColumnKind kind, std::int64_t value, std::size_t length);

}  // namespace onepass::detail::inline data::csv
