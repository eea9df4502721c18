// From the start of a process to its first Mandelbrot picture, with and without its kernel on disk.
// The picture is tiny, so that the time is that of getting ready.
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>

#include "bench/harness/probe.hpp"
#include "bench/harness/ratios.hpp"
#include "bench/workloads/mandelbrot.hpp"

namespace onepass::bench {
namespace {

/// All processes share this clock.
double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double time_of_first_picture() {
  constexpr Picture picture{.height = 8, .width = 12, .steps = 20};
  std::vector<std::uint8_t> pixels(std::size_t{picture.height} * picture.width);
  jit(render_kernel)
      .over(picture.width, picture.height)(Span(pixels.data(), {picture.height, picture.width}),
                                           picture.steps);
  const double time = now();
  require_correct("onepass", pixels == render_reference(picture));
  const bool expects_hit = std::getenv("EXPECTS_HIT") != nullptr;
  if (stats().cache_hits != (expects_hit ? 1 : 0) || stats().compilations != (expects_hit ? 0 : 1))
    throw std::runtime_error("the disk cache did not do as the benchmark assumes");
  return time;
}
const Probe first_picture("first_picture", time_of_first_picture);

void compare(benchmark::State& state, const std::string& workload, const std::string& target,
             std::optional<Goal> goal) {
  const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("onepass-cache-{}", getpid());
  const auto start_process = [&](std::string_view expectation) {
    const double start = now();
    return first_picture.in_new_process(
               Llvm::cold, fmt::format("ONEPASS_CACHE_LIMIT= ONEPASS_CACHE_DIR='{}' {} {}",
                                       folder.string(), target, expectation)) -
           start;
  };
  const auto compiling = [&] {
    std::filesystem::remove_all(folder);
    return start_process("");
  };
  compiling();
  const auto timings = race(state, {{"on disk", [&] { return start_process("EXPECTS_HIT=1"); }},
                                    {"compiling", compiling}});
  std::filesystem::remove_all(folder);
  report_times(workload, timings[0], timings[1], goal);
}

void cached_start_cpu(benchmark::State& state) {
  compare(state, "cached start, cpu", "ONEPASS_TARGET=cpu", std::nullopt);
}
BENCHMARK(cached_start_cpu)->Apply(rounds<21>);

void cached_start_cuda(benchmark::State& state) try {
  if (available(Target::cuda))
    return compare(state, "cached start, cuda", "ONEPASS_TARGET=cuda", at_most(0.5));
  compare(state, "cached start, cuda stand-in",
          "ONEPASS_TARGET=cuda ONEPASS_SIM_CAPABILITY=9.0 ONEPASS_CUDA_DRIVER='" STAND_IN_DRIVER
          "'",
          at_most(0.5));
} catch (const std::runtime_error& error) {
  state.SkipWithError(error.what());  // As on a machine without NVRTC.
}
BENCHMARK(cached_start_cuda)->Apply(rounds<11>);

}  // namespace
}  // namespace onepass::bench
