// What including onepass costs a user's build.
#include <fmt/format.h>

#include "bench/harness/probe.hpp"
#include "bench/harness/ratios.hpp"

namespace onepass::bench {
namespace {

Contender compiling(const char* name, const char* file) {
  const std::string command = fmt::format("{} -std=c++20 -O2 -c '{}/{}' -o /dev/null",
                                          COMPILE_COMMAND, COMPILE_TIME_FOLDER, file);
  return {name, [=] { return seconds_for([&] { output_of(command); }); }};
}

void compile_time(benchmark::State& state) {
  const auto timings = race(state, {compiling("onepass", "with_onepass.cpp"),
                                    compiling("three standard headers", "standard_only.cpp")});
  report_times("compile_time", timings[0], timings[1], at_most(3));
}
BENCHMARK(compile_time)->Apply(rounds<5>);

}  // namespace
}  // namespace onepass::bench
