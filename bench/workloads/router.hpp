// The counters of a network router. Each of its 40 tiles counts flits and stalls on 8 channels, and
// gets three sums for each kind: requests (channels 0 to 3), responses (4 to 7) and all. That makes
// 240 sums of 640 columns. A second step adds the tiles' `all` into totals by the link's colour.
#pragma once

#include <cstdint>
#include <onepass/table.hpp>
#include <vector>

namespace onepass::bench::router {

inline constexpr int kinds = 2;
inline constexpr int tiles = 40;
inline constexpr int channels = 8;
inline constexpr int sums_per_tile = 3;
inline constexpr int counter_columns = kinds * tiles * channels;
inline constexpr int sum_columns = kinds * tiles * sums_per_tile;

enum Colour { blue, green, black, colours };

/// A router is in one of 16 slots, and ten of its links change colour in the upper half of them.
inline constexpr int first_upper_slot = 8;
constexpr Colour colour_of(int tile, bool is_lower_slot) {
  if (tile < 10) return blue;
  return tile < (is_lower_slot ? 35 : 25) ? green : black;
}

enum class Job { sums, sums_and_totals };

/// The counters and a column `slot`.
Table random_counters(std::int64_t rows);

/// The table with the job's results, evaluated.
Table aggregate(Table table, Job job);

/// A table's memory, as plain loops see it.
struct Columns {
  std::int64_t rows = 0;
  const std::int64_t* slot = nullptr;
  /// By kind, tile and channel.
  std::vector<const std::int64_t*> counters;
};
Columns columns_in(const Table& table);

/// The sums by kind, tile and sum, then any totals by kind and colour.
using Results = std::vector<const std::int64_t*>;
Results results_in(const Table& table, Job job);

bool match_plain_loop(const Columns& in, const Results& results, Job job);

}  // namespace onepass::bench::router
