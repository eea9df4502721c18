// A network router counts flits and stalls on 8 channels of each of its 5 x 8 tiles, which makes
// files of 640 columns. This adds 240 row-wise sums and the totals of each colour of link. The
// function for one table serves files of any size, and runs unchanged under mpirun.
#include <cstdint>
#include <onepass/onepass.hpp>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "counters_sample.hpp"
#include "ranks.hpp"

using namespace onepass;

namespace {

/// Ordinary loops over column names, and still one launch.
Table with_sums(Table table) {
  // In a router's name, such as c7-1c1s12a0, the slot comes after the s.
  const Array<int> slot = table.text("router").map(
      [](const std::string& name) { return std::stoi(name.substr(name.find('s') + 1)); });

  for (const std::string kind : {"flit", "stall"}) {
    Array<> blue = zeros<std::int64_t>({table.rows()}), green = blue, black = blue;
    for (int tile = 0; tile < 40; ++tile) {
      const std::string prefix = fmt::format("{}_{}_{}_", kind, tile / 8, tile % 8);
      const auto channels = [&](int first, int end) {
        std::vector<std::string> names;
        for (int v = first; v < end; ++v) names.push_back(fmt::format("{}vc{}", prefix, v));
        return row_sum(table.select(names));
      };
      const Array<> all = channels(0, 8);
      table.set(prefix + "req", channels(0, 4));
      table.set(prefix + "resp", channels(4, 8));
      table.set(prefix + "all", all);

      if (tile < 10) {
        blue += all;
      } else if (tile < 25) {
        green += all;
      } else if (tile < 35) {
        green += where(slot < 8, all, 0);
        black += where(slot < 8, 0, all);
      } else {
        black += all;
      }
    }
    table.set(kind + "_blue", blue);
    table.set(kind + "_green", green);
    table.set(kind + "_black", black);
  }
  return table;
}

bool is_hdf5(const std::string& path) {
  return path.ends_with(".h5") || path.ends_with(".hdf5") || path.ends_with(".hdf");
}

Dataset scan(const std::vector<std::string>& files) {
  return is_hdf5(files.front()) ? scan_hdf5(files) : scan_csv(files);
}

template <class TableOrDataset>
void write(const std::string& path, const TableOrDataset& rows) {
  is_hdf5(path) ? write_hdf5(path, rows) : write_csv(path, rows);
}

struct Settings {
  std::vector<std::string> files;
  std::string output = "counters_result.h5";
  int sample_rows = 10'000;
  int megabytes = 2'000;
};

std::optional<bool> run(Settings settings, Target target) {
  const Ranks ranks;
  const bool uses_sample = settings.files.empty();
  if (uses_sample) {
    settings.files = sample_paths(settings.output, settings.sample_rows);
    if (ranks.is_first()) write_sample(settings.files, settings.sample_rows);
    ranks.wait_for_all();
  }

  const std::int64_t budget = std::int64_t{settings.megabytes} * 1'000'000;
  const Dataset counters =
      ranks.spread([&] { return scan(settings.files); }, target).with_memory_budget(budget);
  const auto rows = counters.count().compute().item<std::int64_t>();
  const Dataset shown = counters.with_progress(progress_bar());

  // One order for all rows takes room for up to three copies of them. Streaming takes a partition.
  constexpr std::int64_t row_bytes = 7'100;
  const bool fits = 3 * rows * row_bytes <= budget;
  if (fits) {
    const Table result = shown.map_partitions(with_sums).collect().sort_by("time");
    if (ranks.is_first()) write(settings.output, result);
  } else {
    write(settings.output,
          shown.map_partitions([](const Table& part) { return with_sums(part.sort_by("time")); }));
  }
  if (!ranks.is_first()) return std::nullopt;

  fmt::print("Wrote {} rows to {}, sorted by time{}\n", rows, settings.output,
             fits ? "" : " within each partition only, as they exceed --memory");
  if (!uses_sample) return std::nullopt;
  return matches_sample(scan({settings.output}), settings.sample_rows, fits);
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return run_example(
      argc, argv,
      {"Sorts routers' counters by time, and adds 240 sums and the colours' totals.\n"
       "The files are CSV, or HDF5 (.h5). With none, it writes a sample beside the output.",
       {{"--output", &settings.output, "the CSV or HDF5 file to write"},
        {"--rows", &settings.sample_rows, "rows of the sample"},
        {"--memory", &settings.megabytes, "megabytes for each process; more rows are streamed"}},
       [&](Target target) { return run(settings, target); },
       &settings.files});
}
