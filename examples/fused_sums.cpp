// A network router counts flits and stalls on 8 channels of each of its 5 x 8 tiles, which makes a
// table of 640 columns. Each tile and kind gets three row-wise sums, 240 in all. They are written
// in ordinary loops over column names, and still run as one launch.
#include <chrono>
#include <cstdint>
#include <onepass/onepass.hpp>
#include <random>
#include <string>
#include <vector>

#include "command_line.hpp"

using namespace onepass;

namespace {

struct Sum {
  std::string name;
  std::vector<std::string> columns;
};

std::vector<Sum> list_sums() {
  std::vector<Sum> sums;
  for (const char* kind : {"flit", "stall"}) {
    for (int tile = 0; tile < 40; ++tile) {
      const std::string prefix = fmt::format("{}_{}_{}_", kind, tile / 8, tile % 8);
      std::vector<std::string> channels(8);
      for (int v = 0; v < 8; ++v) channels[v] = fmt::format("{}vc{}", prefix, v);
      sums.push_back({prefix + "req", {channels.begin(), channels.begin() + 4}});
      sums.push_back({prefix + "resp", {channels.begin() + 4, channels.end()}});
      sums.push_back({prefix + "all", channels});
    }
  }
  return sums;
}

Table fused(Table table, const std::vector<Sum>& sums) {
  for (const Sum& sum : sums) table.set(sum.name, row_sum(table.select(sum.columns)));
  eval(table);  // Nothing has run until here.
  return table;
}

/// As a dataframe library would run them.
Table one_by_one(Table table, const std::vector<Sum>& sums) {
  for (const Sum& sum : sums) {
    const Array<> column = row_sum(table.select(sum.columns));
    eval(column);
    table.set(sum.name, column);
  }
  return table;
}

Table random_counters(const std::vector<Sum>& sums, int rows, Target target) {
  std::minstd_rand random(1);
  std::vector<std::int64_t> values(rows);
  Table table;
  for (const Sum& sum : sums) {
    for (const std::string& name : sum.columns) {
      if (table.contains(name)) continue;
      for (auto& value : values) value = static_cast<std::int64_t>(random() % 1'000'000);
      table.set(name, Array(values).to(target));
    }
  }
  eval(table);
  return table;
}

bool matches_plain_loop(const Table& result, const std::vector<Sum>& sums) {
  std::vector<std::int64_t> values(result.rows());
  for (const Sum& sum : sums) {
    std::vector<std::int64_t> expected(values.size());
    for (const std::string& name : sum.columns) {
      result[name].copy_to(values);
      for (std::size_t row = 0; row < values.size(); ++row) expected[row] += values[row];
    }
    result[sum.name].copy_to(values);
    if (values != expected) return false;
  }
  return true;
}

/// Prints the best of a few calls. The first has compiled the kernels and mapped their memory.
void report(const char* label, const std::function<void()>& work, double bytes, Target target) {
  using Seconds = std::chrono::duration<double>;
  constexpr int calls = 5;
  const std::int64_t launches_before = stats().launches;
  Seconds best = Seconds::max();
  for (int call = 0; call < calls; ++call) {
    const auto start = std::chrono::steady_clock::now();
    work();
    synchronize(target);
    best = std::min<Seconds>(best, std::chrono::steady_clock::now() - start);
  }
  fmt::print("{:<12}{:>10.1f}{:>10.1f}{:>10}\n", label, best.count() * 1e3,
             bytes / best.count() / 1e9, (stats().launches - launches_before) / calls);
}

bool compare(int rows, Target target) {
  const std::vector<Sum> sums = list_sums();
  const Table counters = random_counters(sums, rows, target);
  const std::size_t inputs = counters.names().size();
  const double bytes = static_cast<double>((inputs + sums.size()) * sizeof(std::int64_t)) * rows;
  fmt::print("{} sums of {} columns with {} rows on {}: {:.0f} MB of inputs and results\n\n",
             sums.size(), inputs, rows, target, bytes / 1e6);

  if (!matches_plain_loop(fused(counters, sums), sums)) return false;
  if (!matches_plain_loop(one_by_one(counters, sums), sums)) return false;

  fmt::print("{:<12}{:>10}{:>10}{:>10}\n", "", "ms", "GB/s", "launches");
  report("fused", [&] { fused(counters, sums); }, bytes, target);
  report("one by one", [&] { one_by_one(counters, sums); }, bytes, target);
  fmt::print("\n");
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  int rows = 400'000;
  return run_example(argc, argv,
                     {"Adds up 240 sums of a table's columns in one launch, and in 240.",
                      {{"--rows", &rows, "rows of the table, at 7 kB each"}},
                      [&](Target target) { return compare(rows, target); }});
}
