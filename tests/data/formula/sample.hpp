#pragma once

#include "support/test.hpp"

namespace onepass::test {

inline constexpr std::int64_t day = 86'400'000'000'000;
inline constexpr std::int64_t start_of_2020 = 18'262 * day;

inline Table sample() {
  Table table;
  table.set("a", Array<std::int64_t>{0, 2, 5});
  table.set("b", Array<std::int64_t>{1, 3, -2});
  table.set("flags", Array<int>{4, 5, 2});
  table.set("m", Array<bool>{true, false, true});
  table.set("k", Array<bool>{true, true, false});
  table.set("s", Array<float>{1, 4, 16});
  table.set("x", Array<double>{-1.5, 2.5, not_a_number});
  table.set("u8", Array<std::uint8_t>{200, 100, 1});
  table.set("u32", Array<std::uint32_t>{0, 1, 4'000'000'000});
  table.set("u64", Array<std::uint64_t>{0, 1, UINT64_MAX});
  table.set("net price", Array<int>{4, 12, 50'000});
  table.set("größe", Array<int>{1, 2, 3});
  table.set("city", Text{"Oslo", "Köln", ""});
  table.set("home", Text{"Bern", "Köln", "Oslo"});
  table.set_time("t", Array<std::int64_t>{start_of_2020, INT64_MIN, start_of_2020 + 366 * day});
  return table;
}

inline std::string times(int count, std::string_view piece) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece;
  return text;
}

}  // namespace onepass::test
