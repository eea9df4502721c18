#include <benchmark/benchmark.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <string_view>

#include "bench/harness/probe.hpp"
#include "bench/harness/ratios.hpp"
#include "bench/harness/standings.hpp"
#include "bench/peers/roster.hpp"

namespace {

/// Removes each `--name=value` from the arguments, and gives the last value.
std::string take_option(int& argc, char** argv, std::string_view prefix) {
  std::string value;
  int kept = 1;
  for (int i = 1; i < argc; ++i) {
    if (std::string_view(argv[i]).starts_with(prefix)) {
      value = argv[i] + prefix.size();
    } else {
      argv[kept++] = argv[i];
    }
  }
  argc = kept;
  return value;
}

void complain(const std::exception& error) {
  std::fprintf(stderr, "onepass_bench: %s\n", error.what());
}

/// After a failure, the figures so far are still worth printing.
int run_benchmarks() try {
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 2;
} catch (const std::exception& error) {
  complain(error);
  return 1;
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace onepass::bench;
  // First calls must compile, in the probes' processes too.
  setenv("ONEPASS_CACHE_LIMIT", "0", 0);
  if (argc == 4 && argv[1] == Probe::flag) {
    Probe::answer(argv[2], argv[3]);
    return 0;
  }

  choose_peers(take_option(argc, argv, "--peers="));
  const std::string csv = take_option(argc, argv, "--csv=");
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const int status = run_benchmarks();
  benchmark::Shutdown();
  print_standings();
  report_geometric_means();
  print_ratios();
  if (!csv.empty()) write_standings(csv);
  return status;
} catch (const std::exception& error) {
  complain(error);
  return 1;
}
