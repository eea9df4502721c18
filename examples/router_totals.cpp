// Adds the 240 sums of routers' counters, and totals them by router and minute. The files may be
// larger than memory.
#include <iostream>
#include <onepass/onepass.hpp>
#include <onepass/parquet.hpp>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "counters_sample.hpp"

using namespace onepass;

namespace {

Table totals(const std::vector<std::string>& files, Target target) {
  const Dataset counters = files[0].ends_with(".parquet") ? scan_parquet(files)
                           : files[0].ends_with(".h5")    ? scan_hdf5(files)
                                                          : scan_csv(files);
  std::vector<std::pair<std::string, std::string>> sums;
  for (int i = 0; i < 80; ++i) {
    const auto tile = fmt::format("{}_{}_{}_", i < 40 ? "flit" : "stall", i % 40 / 8, i % 8);
    const auto req = fmt::format("sum({0}vc0 + {0}vc1 + {0}vc2 + {0}vc3)", tile);
    const auto resp = fmt::format("sum({0}vc4 + {0}vc5 + {0}vc6 + {0}vc7)", tile);
    const auto all = fmt::format("{} + {}", req, resp);
    sums.insert(sums.end(), {{tile + "req", req}, {tile + "resp", resp}, {tile + "all", all}});
  }
  const Dataset timed =
      counters.with_column("minute", "floor_time(to_datetime(time, 's'), '1min')");
  return timed.to(target).group_by({"router", "minute"}).aggregate(sums);
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> files;
  std::string output = "router_totals.csv";
  int sample_rows = 10'000;
  const auto run = [&](Target target) -> std::optional<bool> {
    const bool uses_sample = files.empty();
    if (uses_sample) write_sample(files = sample_paths(output, sample_rows), sample_rows);
    const Table result = totals(files, target);
    write_csv(output, result);
    std::cout << result.select({"router", "minute", "flit_0_0_all", "stall_4_7_all"}) << '\n';
    return uses_sample ? std::optional(matches_sample_totals(result, sample_rows)) : std::nullopt;
  };
  return run_example(
      argc, argv,
      {"Totals routers' counters by router and minute. The files are CSV, compressed or\n"
       "not, Parquet, or HDF5 (.h5). With none, it writes a sample beside the output.",
       {{"--output", &output, "the CSV file to write"},
        {"--rows", &sample_rows, "rows of the sample"}},
       run,
       &files});
}
