#include "bench/workloads/router.hpp"

#include <algorithm>
#include <array>
#include <onepass/onepass.hpp>
#include <string>

#include "bench/harness/inputs.hpp"

namespace onepass::bench::router {
namespace {

struct Sum {
  const char* name;
  int first_channel;
  int end_channel;
};

constexpr std::array<Sum, sums_per_tile> sums{{{"req", 0, 4}, {"resp", 4, 8}, {"all", 0, 8}}};
constexpr std::array<const char*, kinds> kind_names{"flit", "stall"};
constexpr std::array<const char*, colours> colour_names{"blue", "green", "black"};

std::string tile_prefix(const char* kind, int tile) {
  return fmt::format("{}_{}_{}_", kind, tile / 8, tile % 8);
}

std::string channel_name(const std::string& prefix, int channel) {
  return prefix + "vc" + std::to_string(channel);
}

std::string total_name(const char* kind, int colour) {
  return fmt::format("{}_{}", kind, colour_names[colour]);
}

void add_sums(Table& table, const char* kind) {
  for (int tile = 0; tile < tiles; ++tile) {
    const std::string prefix = tile_prefix(kind, tile);
    for (const auto& [name, first, end] : sums) {
      std::vector<std::string> names;
      for (int v = first; v < end; ++v) names.push_back(channel_name(prefix, v));
      table.set(prefix + name, row_sum(table.select(names)));
    }
  }
}

void add_totals(Table& table, const char* kind) {
  const auto is_lower_slot = table["slot"] < first_upper_slot;
  std::vector<Array<>> totals(colours, zeros<std::int64_t>({table.rows()}));
  for (int tile = 0; tile < tiles; ++tile) {
    const Array<> all = table[tile_prefix(kind, tile) + "all"];
    const Colour lower = colour_of(tile, true);
    const Colour upper = colour_of(tile, false);
    if (lower == upper) {
      totals[lower] += all;
    } else {
      totals[lower] += where(is_lower_slot, all, 0);
      totals[upper] += where(is_lower_slot, 0, all);
    }
  }
  for (int colour = 0; colour < colours; ++colour) {
    table.set(total_name(kind, colour), totals[colour]);
  }
}

/// Valid while the table keeps the column.
const std::int64_t* data_of(const Table& table, const std::string& name) {
  const auto column = table[name].as<std::int64_t>();
  return column.span().data();
}

}  // namespace

Table random_counters(std::int64_t rows) {
  Table table;
  std::uint64_t seed = 0;
  table.set("slot", random_array<std::int64_t>(seed++, rows, 2 * first_upper_slot));
  for (const char* kind : kind_names) {
    for (int tile = 0; tile < tiles; ++tile) {
      for (int v = 0; v < channels; ++v) {
        table.set(channel_name(tile_prefix(kind, tile), v),
                  random_array<std::int64_t>(seed++, rows, 1'000'000));
      }
    }
  }
  return table;
}

Table aggregate(Table table, Job job) {
  for (const char* kind : kind_names) {
    add_sums(table, kind);
    if (job == Job::sums_and_totals) add_totals(table, kind);
  }
  eval(table);
  return table;
}

Columns columns_in(const Table& table) {
  Columns in{table.rows(), data_of(table, "slot"), {}};
  for (const char* kind : kind_names) {
    for (int tile = 0; tile < tiles; ++tile) {
      for (int v = 0; v < channels; ++v) {
        in.counters.push_back(data_of(table, channel_name(tile_prefix(kind, tile), v)));
      }
    }
  }
  return in;
}

Results results_in(const Table& table, Job job) {
  Results results;
  for (const char* kind : kind_names) {
    for (int tile = 0; tile < tiles; ++tile) {
      for (const Sum& sum : sums) {
        results.push_back(data_of(table, tile_prefix(kind, tile) + sum.name));
      }
    }
  }
  if (job == Job::sums) return results;
  for (const char* kind : kind_names) {
    for (int colour = 0; colour < colours; ++colour) {
      results.push_back(data_of(table, total_name(kind, colour)));
    }
  }
  return results;
}

bool match_plain_loop(const Columns& in, const Results& results, Job job) {
  auto counter = in.counters.begin();
  auto result = results.begin();
  auto total = results.begin() + sum_columns;
  for (int kind = 0; kind < kinds; ++kind) {
    std::vector totals(colours, std::vector<std::int64_t>(in.rows));
    for (int tile = 0; tile < tiles; ++tile, counter += channels, result += sums_per_tile) {
      for (std::int64_t row = 0; row < in.rows; ++row) {
        for (int s = 0; s < sums_per_tile; ++s) {
          std::int64_t sum = 0;
          for (int v = sums[s].first_channel; v < sums[s].end_channel; ++v) sum += counter[v][row];
          if (result[s][row] != sum) return false;
        }
        const Colour colour = colour_of(tile, in.slot[row] < first_upper_slot);
        for (int v = 0; v < channels; ++v) totals[colour][row] += counter[v][row];
      }
    }
    if (job == Job::sums) continue;
    for (const auto& expected : totals) {
      if (!std::equal(expected.begin(), expected.end(), *total++)) return false;
    }
  }
  return true;
}

}  // namespace onepass::bench::router
