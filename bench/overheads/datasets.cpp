// The peak memory of a whole process, code included, that streams ten times its budget.
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <onepass/onepass.hpp>

#include "bench/harness/probe.hpp"
#include "bench/harness/ratios.hpp"
#include "bench/workloads/router.hpp"

namespace onepass::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t budget = 256 << 20;
constexpr std::int64_t file_rows = 100'000;
constexpr const char* path_variable = "ONEPASS_BENCH_FILE";

/// One file, listed often enough that its numbers take this many bytes in memory.
Dataset repeated_file(std::int64_t bytes, std::int64_t file_bytes) {
  const std::string path = std::getenv(path_variable);
  const std::vector paths((bytes + file_bytes - 1) / file_bytes, path);
  return (path.ends_with(".csv") ? scan_csv(paths) : scan_hdf5(paths)).with_memory_budget(budget);
}

double peak_of_counters() {
  const Dataset data = repeated_file(10 * budget, file_rows * router::counter_columns * 8)
                           .map_partitions([](Table t) {
                             return router::aggregate(std::move(t), router::Job::sums_and_totals);
                           });
  const auto [rows, mean] = compute(data.count(), data.mean("flit_blue"));
  // Ten tiles of eight counters, each 500,000 on average.
  require_correct("counters", rows.item<std::int64_t>() == 6 * file_rows &&
                                  std::abs(mean.item<double>() / 4e7 - 1) < 0.01);
  return peak_resident_bytes();
}
const Probe counters_peak("dataset_counters_peak", peak_of_counters);

constexpr std::int64_t narrow_rows = 20'000'000;

/// The results are eight times the size of what is read.
double peak_of_growth() {
  const Dataset data = repeated_file(2 * budget, narrow_rows * 8).map_partitions([](Table t) {
    for (int i = 1; i <= 8; ++i) t.set(fmt::format("times_{}", i), t["id"] * i);
    return t;
  });
  std::int64_t rows = 0;
  for (const Table& part : data.partitions()) {
    require_correct("growth", part["times_8"].item<std::int64_t>(0) == 8 * (rows % narrow_rows));
    rows += part.rows();
  }
  require_correct("growth", rows == 4 * narrow_rows);
  return peak_resident_bytes();
}
const Probe growth_peak("dataset_growth_peak", peak_of_growth);

/// Probes find it through the environment.
class SampleFile {
 public:
  SampleFile(const Table& table, std::string_view extension)
      : path_(fs::temp_directory_path() / fmt::format("onepass-bench-{}{}", getpid(), extension)) {
    extension == ".csv" ? write_csv(path_, table) : write_hdf5(path_, table);
    setenv(path_variable, path_.c_str(), 1);
  }
  SampleFile(const SampleFile&) = delete;
  SampleFile& operator=(const SampleFile&) = delete;
  ~SampleFile() { unlink(path_.c_str()); }

 private:
  std::string path_;
};

void report(const char* workload, const Probe& probe, const Table& table, const char* extension) {
  const SampleFile file(table, extension);
  report_memory(workload, probe.in_new_process(Llvm::cold), budget, at_most(1.25), "budget");
}

void dataset_memory(benchmark::State& state) {
  while (state.KeepRunning()) {
    const Table counters = router::random_counters(file_rows);
    report("dataset from HDF5, memory", counters_peak, counters, ".h5");
    report("dataset from CSV, memory", counters_peak, counters, ".csv");
    Table ids;
    ids.set("id", arange<std::int64_t>(narrow_rows));
    report("dataset that grows, memory", growth_peak, ids, ".h5");
  }
}
BENCHMARK(dataset_memory)->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace onepass::bench
