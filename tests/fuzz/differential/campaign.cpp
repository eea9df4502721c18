#include "campaign.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <onepass/format.hpp>
#include <system_error>

#include "generate.hpp"
#include "print.hpp"
#include "shrink.hpp"

namespace onepass::fuzz {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* progress_variable = "ONEPASS_FUZZ_PROGRESS";

void require(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

Progress* map_progress(int file) {
  void* memory = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  require(memory != MAP_FAILED, "mmap");
  return static_cast<Progress*>(memory);
}

/// The values of `ONEPASS_CPU` that the batches take in turn.
std::vector<std::string> processors() {
  if (const char* chosen = std::getenv("ONEPASS_CPU")) return {chosen};
  std::vector<std::string> all{"native", "native,scalar-math"};
#if defined(__x86_64__)
  all.emplace_back("sse2");
  if (__builtin_cpu_supports("avx2")) all.emplace_back("avx2");
  if (__builtin_cpu_supports("avx512vl")) all.emplace_back("avx512");
#endif
  return all;
}

/// Gives the status that `waitpid` does.
int run_worker(char** arguments) {
  pid_t worker = 0;
  errno = posix_spawn(&worker, "/proc/self/exe", nullptr, nullptr, arguments, environ);
  require(errno == 0, "posix_spawn");
  int status = 0;
  require(waitpid(worker, &status, 0) == worker, "waitpid");
  return status;
}

void print_counts(const Settings& settings, const Progress& progress) {
  fmt::print(
      "seeds {} to {} in {} s: compared", settings.seed, progress.seed - 1,
      std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - progress.start).count());
  for (std::size_t i = 0; i < settings.targets.size(); ++i)
    fmt::print(" {} on {},", progress.compared[i], settings.targets[i]);
  fmt::print(" skipped {}, findings {}\n", progress.skipped, progress.findings);
  std::fflush(stdout);
}

}  // namespace

void Progress::note(Symptom found) {
  if (symptom == Symptom::none) {
    symptom = found;
    shrinking_start = Clock::now();
  } else if (found == symptom && !is_shrunk) {
    edits[edit_count++] = edit;
    has_shrunk = true;
  } else {
    ++edit;
  }
}

void Progress::next_program() {
  *this = {seed + 1, 0, start, compared, skipped, findings, Symptom::none,
           {},       0, 0,     false,    false,   {}};
}

bool Progress::is_over(const Settings& settings) const {
  const bool is_late = Clock::now() - start >= std::chrono::seconds(settings.seconds);
  return symptom == Symptom::none &&
         (is_late || seed - settings.seed >= settings.programs || findings >= settings.findings);
}

Program Progress::program() const {
  Program result = generate(seed);
  for (const int each : std::span(edits).first(edit_count))
    result = simplified(std::move(result), each).value_or(Program{});
  return result;
}

Progress* inherited_progress() {
  const char* file = std::getenv(progress_variable);
  return file != nullptr ? map_progress(std::stoi(file)) : nullptr;
}

void report(const Settings& settings, Progress& progress, std::string_view what,
            std::string_view function) {
  const Target target = settings.targets[progress.target];
  const char* processor = std::getenv("ONEPASS_CPU");
  const char* schedules = std::getenv("ONEPASS_SCHEDULE_SEED");
  fmt::print(
      "// Seed {0} fails on {1}: {2}\n// ONEPASS_CPU={3} ONEPASS_SCHEDULE_SEED={5} ./dev fuzz "
      "--seed {0} --programs 1 "
      "--targets {1}\n{4}// End of seed {0}\n",
      progress.seed, target, what.substr(0, what.find('\n')),
      processor != nullptr ? processor : "native",
      print_file(function, fmt::format("  run(Target::{});\n", target)),
      schedules != nullptr ? schedules : "0");
  std::fflush(stdout);
  ++progress.findings;
  progress.next_program();
}

int supervise(const Settings& settings, char** arguments) {
  const int file = memfd_create("progress", 0);
  require(file >= 0 && ftruncate(file, sizeof(Progress)) == 0, "memfd_create");
  setenv(progress_variable, std::to_string(file).c_str(), 1);
  Progress& progress = *map_progress(file);
  progress.seed = settings.seed;
  progress.start = Clock::now();

  const std::vector<std::string> choices = processors();
  const bool has_schedules = std::getenv("ONEPASS_SCHEDULE_SEED") != nullptr;
  for (Clock::time_point printed = progress.start; !progress.is_over(settings);) {
    setenv("ONEPASS_CPU", choices[progress.seed / batch_size % choices.size()].c_str(), 1);
    // Every third batch has random schedules.
    if (const std::uint64_t batch = progress.seed / batch_size; !has_schedules)
      setenv("ONEPASS_SCHEDULE_SEED", std::to_string(batch % 3 == 2 ? batch : 0).c_str(), 1);
    if (progress.is_shrunk) {
      // Running it again would kill the worker again.
      report(settings, progress, progress.symptom == Symptom::hang ? "it hangs" : "it crashes",
             print_function("run", progress.program(), {}));
    } else if (const int status = run_worker(arguments); status != 0) {
      const bool hung =
          WIFSIGNALED(status) && (WTERMSIG(status) == SIGPROF || WTERMSIG(status) == SIGALRM);
      progress.note(hung ? Symptom::hang : Symptom::crash);
    }
    if (Clock::now() - printed < std::chrono::minutes(1)) continue;
    print_counts(settings, progress);
    printed = Clock::now();
  }
  print_counts(settings, progress);
  return progress.findings == 0 && progress.compared[0] > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace onepass::fuzz
