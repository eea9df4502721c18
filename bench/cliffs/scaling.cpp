// Whether cost is linear: the time for ten times the usual size, over that for the usual one.
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <onepass/onepass.hpp>

#include "bench/harness/ratios.hpp"

namespace onepass::bench {
namespace {

namespace fs = std::filesystem;

/// Does the work at one size, in an empty folder, and gives the seconds that count.
using Workload = double (*)(int size, const fs::path& folder);

/// So that no kernel is one that the process has compiled before.
float unseen_constant() {
  static int made = 0;
  return 1 / static_cast<float>(++made + 1);
}

double through_csv(int rows, int columns, const fs::path& folder) {
  Table table;
  for (int i = 0; i < columns; ++i)
    table.set(fmt::format("c{}", i), arange<std::int64_t>(rows) + i);
  write_csv(folder / "table.csv", table);
  return seconds_for([&] {
    const Table sorted = read_csv(folder / "table.csv").sort_by("c0", {.descending = true});
    require_correct("a table", row_max(sorted).item<std::int64_t>(0) == rows + columns - 2);
  });
}

double rows(int count, const fs::path& folder) { return through_csv(count, 8, folder); }
double columns(int count, const fs::path& folder) { return through_csv(1000, count, folder); }

double graph_nodes(int count, const fs::path& /*folder*/) {
  return seconds_for([&] {
    Array<int> x = zeros<int>({1000});
    for (int i = 0; i < count / 2; ++i) x = maximum(x, i) + 1;
    require_correct("a graph", x.item(0) == count / 2);
  });
}

double results(int count, const fs::path& /*folder*/) {
  const Array<int> x(std::vector<int>(100, 1));
  return seconds_for([&] {
    std::vector<Array<int>> all;
    all.reserve(count);
    for (int i = 0; i < count; ++i) all.push_back(x * i);
    eval(all);
    require_correct("many results", all.back().item(0) == count - 1);
  });
}

double kernel_operations(int count, const fs::path& /*folder*/) {
  const auto unrolled = [count, factor = unseen_constant()](auto x) {
    for (int i = 0; i < count / 2; ++i) x = x * factor + static_cast<float>(i);
    return x;
  };
  return seconds_for([&] {
    const Array<float> last = vectorize<float(float)>(unrolled)(ones<float>({1000}));
    require_correct("a long kernel", last.item(0) == unrolled(1.0F));
  });
}

double conditional_barriers(int count, const fs::path& /*folder*/) {
  const float factor = unseen_constant();
  auto a = ones<float>({64});
  const double seconds = seconds_for([&] {
    jit([&](View<float> a) {
      const auto t = thread_idx().x;
      for (int i = 0; i < count; ++i) {
        if_(a.size() > i % 7, [&] {
          sync_threads();
          a[t] = a[t] * factor + 1;
        });
      }
    })[{1, 64}](a);
  });
  float expected = 1;
  for (int i = 0; i < count; ++i) expected = expected * factor + 1;
  require_correct("many barriers", a.item(0) == expected);
  return seconds;
}

double files(int count, const fs::path& folder) {
  for (int i = 0; i < count; ++i) std::ofstream(folder / fmt::format("{}.csv", i)) << "a,b\n1,x\n";
  return seconds_for([&] {
    const Dataset data = scan_csv((folder / "*.csv").string());
    require_correct("many files", data.sum("a").compute().item<std::int64_t>() == count);
  });
}

void scaling(benchmark::State& state, const char* name, Workload workload, int usual) {
  const fs::path folder = fs::temp_directory_path() / fmt::format("onepass-scaling-{}", getpid());
  const auto at = [&](int size) {
    return Contender{std::to_string(size), [=] {
                       fs::create_directory(folder);
                       const double seconds = workload(size, folder);
                       fs::remove_all(folder);
                       return seconds;
                     }};
  };
  const auto timings = race(state, {at(10 * usual), at(usual)});
  // The larger size may fall out of a cache, but quadratic work would give 100.
  report_times(fmt::format("10 times the {}", name), timings[0], timings[1], at_most(20));
}

BENCHMARK_CAPTURE(scaling, rows, "rows", rows, 200'000)->Apply(rounds<5>);
BENCHMARK_CAPTURE(scaling, columns, "columns", columns, 880)->Apply(rounds<5>);
BENCHMARK_CAPTURE(scaling, nodes, "graph nodes", graph_nodes, 20'000)->Apply(rounds<5>);
BENCHMARK_CAPTURE(scaling, results, "results", results, 10'000)->Apply(rounds<5>);
BENCHMARK_CAPTURE(scaling, operations, "kernel operations", kernel_operations, 1000)
    ->Apply(rounds<5>);
BENCHMARK_CAPTURE(scaling, barriers, "barriers", conditional_barriers, 10)->Apply(rounds<5>);
BENCHMARK_CAPTURE(scaling, files, "files", files, 1000)->Apply(rounds<5>);

}  // namespace
}  // namespace onepass::bench
