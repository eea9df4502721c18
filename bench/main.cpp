#include <benchmark/benchmark.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "probe.hpp"
#include "ratios.hpp"

int main(int argc, char** argv) try {
  using namespace onepass::bench;
  // First calls must compile, in the probes' processes too.
  setenv("ONEPASS_CACHE_LIMIT", "0", 0);
  if (argc == 4 && argv[1] == Probe::flag) {
    Probe::answer(argv[2], argv[3]);
    return 0;
  }

  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const bool any_matched = benchmark::RunSpecifiedBenchmarks() > 0;
  benchmark::Shutdown();
  print_ratios();
  return any_matched ? 0 : 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "onepass_bench: %s\n", error.what());
  return 1;
}
