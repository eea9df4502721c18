#include "data/formats/csv/clock_format.hpp"

#include <algorithm>

#include "data/table/host_columns.hpp"
#include "data/table/time_text.hpp"

namespace onepass::detail::inline data::csv {
namespace {

constexpr std::int64_t whole_day = 86'400'000'000'000;
constexpr std::size_t date_length = 10;

}  // namespace

std::size_t clock_length(ColumnKind kind, std::span<const std::int64_t> values) {
  const auto are_multiples = [&](std::int64_t unit) {
    return std::ranges::all_of(values, [=](auto x) { return x == missing_time || x % unit == 0; });
  };
  if (kind == ColumnKind::time && are_multiples(whole_day)) return 0;
  const std::size_t point = zero_clock.find('.');
  if (are_multiples(1'000'000'000)) return point;
  return point + 1 + (are_multiples(1'000'000) ? 3 : are_multiples(1'000) ? 6 : 9);
}

void append_temporal(std::string& out, ColumnKind kind, std::int64_t value, std::size_t length) {
  if (value == missing_time) return;
  const std::string text = time_text(value);
  std::string clock = text.substr(date_length);
  clock += zero_clock.substr(clock.size(), length - clock.size());
  if (kind == ColumnKind::time) {
    out.append(text, 0, date_length);
  } else {
    // The days are rounded down, and the clock counts forward from there.
    (out += std::to_string(value / whole_day - (value % whole_day < 0 ? 1 : 0))) += " days";
    if (value < 0) clock.insert(1, "+");
  }
  out += clock;
}

}  // namespace onepass::detail::inline data::csv
