#include "counters_sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <onepass/csv.hpp>
#include <random>

using namespace onepass;

namespace {

using Column = std::vector<std::int64_t>;

constexpr std::array kinds{"flit", "stall"};

std::string column_name(int kind, int tile, std::string_view end) {
  return fmt::format("{}_{}_{}_{}", kinds[kind], tile / 8, tile % 8, end);
}

// All of a row follows from its time, so the check needs no copy of the sample.
int slot_at(std::int64_t time) { return static_cast<int>(time % 16); }

std::string router_at(std::int64_t time) { return fmt::format("c7-1c1s{}a0", slot_at(time)); }

std::int64_t counter_at(std::int64_t time, int kind, int tile, int channel) {
  const std::uint64_t cell = time * 640 + ((kind * 40 + tile) * 8 + channel);
  return static_cast<std::int64_t>((cell * 0x9E3779B97F4A7C15 >> 32) % 1'000'000);
}

Table rows_at(const Column& times) {
  std::vector<std::string> routers;
  routers.reserve(times.size());
  for (const std::int64_t time : times) routers.push_back(router_at(time));
  Table table;
  table.set("time", Array(times));
  table.set("router", Text(routers));
  for (int column = 0; column < 640; ++column) {
    const int kind = column / 320, tile = column / 8 % 40, channel = column % 8;
    Column values = times;
    for (std::int64_t& value : values) value = counter_at(value, kind, tile, channel);
    table.set(column_name(kind, tile, fmt::format("vc{}", channel)), Array(values));
  }
  return table;
}

const char* colour_of(int tile, int slot) {
  if (tile < 10) return "blue";
  return tile < 25 || (tile < 35 && slot < 8) ? "green" : "black";
}

bool has_right_sums(const Table& table, const Column& times, int kind) {
  const Column zeros(times.size());
  std::map<std::string_view, Column> totals{{"blue", zeros}, {"green", zeros}, {"black", zeros}};
  const auto holds = [&](const std::string& name, const Column& expected) {
    return table[name].to_vector<std::int64_t>() == expected;
  };
  for (int tile = 0; tile < 40; ++tile) {
    Column requests = zeros, responses = zeros, all = zeros;
    for (std::size_t row = 0; row < times.size(); ++row) {
      for (int channel = 0; channel < 8; ++channel) {
        (channel < 4 ? requests : responses)[row] += counter_at(times[row], kind, tile, channel);
      }
      all[row] = requests[row] + responses[row];
      totals[colour_of(tile, slot_at(times[row]))][row] += all[row];
    }
    if (!holds(column_name(kind, tile, "req"), requests) ||
        !holds(column_name(kind, tile, "resp"), responses) ||
        !holds(column_name(kind, tile, "all"), all)) {
      return false;
    }
  }
  return std::ranges::all_of(totals, [&](const auto& total) {
    return holds(fmt::format("{}_{}", kinds[kind], total.first), total.second);
  });
}

}  // namespace

std::vector<std::string> sample_paths(const std::string& output, int rows) {
  // Each is made in memory.
  constexpr int rows_per_file = 20'000;
  std::vector<std::string> paths(std::max(3, rows / rows_per_file));
  for (std::size_t i = 0; i < paths.size(); ++i)
    paths[i] = fmt::format("{}.sample{}.csv", output, i + 1);
  return paths;
}

void write_sample(const std::vector<std::string>& paths, int rows) {
  Column times(rows);
  std::iota(times.begin(), times.end(), 0);
  std::shuffle(times.begin(), times.end(), std::minstd_rand(1));
  const std::int64_t files = std::ssize(paths);
  for (std::int64_t file = 0; file < files; ++file) {
    write_csv(paths[file], rows_at({times.begin() + rows * file / files,
                                    times.begin() + rows * (file + 1) / files}));
  }
}

bool matches_sample(const Dataset& result, int rows, bool must_be_sorted) {
  Column seen, expected(rows);
  for (const Table& part : result.partitions()) {
    const Column times = part["time"].to_vector<std::int64_t>();
    if (!has_right_sums(part, times, 0) || !has_right_sums(part, times, 1)) return false;
    seen.insert(seen.end(), times.begin(), times.end());
  }
  if (!must_be_sorted) std::ranges::sort(seen);
  std::iota(expected.begin(), expected.end(), 0);
  return seen == expected;
}

bool matches_sample_totals(const Table& totals, int rows) {
  std::map<std::pair<std::string, std::int64_t>, Column> times_by_group;
  for (std::int64_t time = 0; time < rows; ++time)
    times_by_group[{router_at(time), time / 60}].push_back(time);

  for (int i = 0; i < 80; ++i) {
    for (const auto& [name, first, end] :
         {std::tuple{"req", 0, 4}, {"resp", 4, 8}, {"all", 0, 8}}) {
      Column expected;
      for (const auto& [group, times] : times_by_group) {
        std::int64_t& total = expected.emplace_back();
        for (const std::int64_t time : times) {
          for (int channel = first; channel < end; ++channel)
            total += counter_at(time, i / 40, i % 40, channel);
        }
      }
      if (totals[column_name(i / 40, i % 40, name)].to_vector<std::int64_t>() != expected)
        return false;
    }
  }
  return true;
}
