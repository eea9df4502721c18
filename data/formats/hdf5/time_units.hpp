#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

namespace onepass::detail::inline data::hdf5 {

/// The nanoseconds in one of NumPy's units of time, or 0 if that is no fixed whole number.
constexpr std::int64_t nanoseconds_in(std::string_view unit) {
  constexpr std::int64_t second = 1'000'000'000;
  constexpr std::pair<std::string_view, std::int64_t> units[] = {
      {"ns", 1},          {"us", 1'000},         {"ms", 1'000'000},      {"s", second},
      {"m", 60 * second}, {"h", 3'600 * second}, {"D", 86'400 * second}, {"W", 604'800 * second}};
  for (const auto& [name, nanoseconds] : units) {
    if (name == unit) return nanoseconds;
  }
  return 0;
}

}  // namespace onepass::detail::inline data::hdf5
