#include <fmt/format.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <onepass/format.hpp>

#include "campaign.hpp"
#include "generate.hpp"
#include "print.hpp"
#include "shrink.hpp"

namespace onepass::fuzz {
namespace {

/// Signals end the process once it has used this much processor time, or waited far longer.
void allow_seconds(std::uint64_t seconds, long divisor = 1) {
  const auto microseconds = static_cast<long>(seconds) * 1'000'000 / divisor;
  const itimerval timer{{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  alarm(static_cast<unsigned>(20 * seconds));
}

void pretend(std::string_view fault, const Program& program, std::vector<Reading>& readings) {
  if (std::ranges::count(program, Step::Kind::scan, &Step::kind) == 0) return;
  if (fault == "crash") std::raise(SIGKILL);
  for (volatile bool hangs = fault == "hang"; hangs;) continue;
  if (fault == "lie" && !readings.empty() && !readings[0].values.empty())
    readings[0].values[0] += 1;
}

bool tells_anything(const Expected& expected) {
  return expected.tolerance.kind != Tolerance::Kind::unknown &&
         (!expected.values.empty() || !expected.error.empty());
}

class Worker {
 public:
  Worker(const Settings& settings, Progress& progress) : settings_(settings), progress_(progress) {}

  void run() {
    const std::uint64_t batch = progress_.seed / batch_size;
    while (!progress_.is_over(settings_) && progress_.seed / batch_size == batch) {
      if (!settings_.wants(progress_.seed)) {
        progress_.next_program();
      } else if (progress_.symptom == Symptom::none) {
        test(generate(progress_.seed));
      } else if (!progress_.is_shrunk) {
        shrink();
      } else if (progress_.symptom < Symptom::crash) {
        describe();
      } else {
        return;
      }
    }
  }

 private:
  [[nodiscard]] Target target() const { return settings_.targets[progress_.target]; }

  std::optional<Difference> compare(const Program& program, const Expectation& expectation) {
    if (expectation.difference) return expectation.difference;
    std::vector<Reading> readings = Executor(target()).run(program);
    pretend(settings_.pretend, program, readings);
    const std::vector<Expected>& expected = expectation.readings;
    for (std::size_t i = 0; i < std::max(readings.size(), expected.size()); ++i) {
      auto difference = difference_of(i < readings.size() ? readings[i] : Reading{-1},
                                      i < expected.size() ? expected[i] : Expected{{-1}});
      if (difference) return difference;
    }
    return std::nullopt;
  }

  static Symptom symptom_of(const std::optional<Difference>& difference) {
    return !difference                  ? Symptom::none
           : difference->is_about_error ? Symptom::wrong_error
                                        : Symptom::wrong_value;
  }

  void test(const Program& program) {
    try {
      Expectation expectation{.is_specific = true};
      for (progress_.target = 0; progress_.target < settings_.targets.size(); ++progress_.target) {
        allow_seconds(settings_.patience);
        if (expectation.is_specific) expectation = expectation_of(program, target());
        const Symptom symptom = symptom_of(compare(program, expectation));
        if (symptom != Symptom::none) return progress_.note(symptom);
        if (std::ranges::none_of(expectation.readings, tells_anything))
          throw Invalid("nothing is known");
        ++progress_.compared[progress_.target];
      }
    } catch (const Invalid& invalid) {
      if (settings_.programs == 1) fmt::print("skipped: {}\n", invalid.what());
      ++progress_.skipped;
    }
    // The stand-in sees a read of unwritten memory only in a block that is new.
    release_pool();
    progress_.next_program();
  }

  void shrink() {
    constexpr std::chrono::minutes longest(5);
    Program program = progress_.program();
    while (progress_.edit_count < progress_.edits.size() &&
           std::chrono::steady_clock::now() - progress_.shrinking_start < longest) {
      std::optional<Program> simpler = simplified(program, progress_.edit);
      if (!simpler) {
        if (!std::exchange(progress_.has_shrunk, false)) break;
        progress_.edit = 0;
        continue;
      }
      allow_seconds(settings_.patience, progress_.symptom == Symptom::hang ? 8 : 1);
      Symptom symptom = Symptom::none;
      try {
        symptom = symptom_of(compare(*simpler, expectation_of(*simpler, target())));
      } catch (const Invalid&) {
        symptom = Symptom::none;
      }
      if (symptom == progress_.symptom) program = std::move(*simpler);
      progress_.note(symptom);
    }
    progress_.is_shrunk = true;
  }

  void describe() {
    allow_seconds(settings_.patience);
    const Program program = progress_.program();
    const Expectation expectation = expectation_of(program, target());
    const std::optional<Difference> difference = compare(program, expectation);
    std::vector<Check> checks;
    if (difference) {
      checks.push_back({difference->expected, {}});
      if (!difference->is_about_error && !difference->expected.values.empty())
        checks[0].positions = {difference->position};
    }
    for (const Expected& expected : expectation.readings) checks.push_back({expected, {}});
    report(settings_, progress_, difference ? difference->description : "it fails only at times",
           print_function("run", program, checks));
  }

  const Settings& settings_;
  Progress& progress_;
};

}  // namespace

int work(const Settings& settings, Progress& progress) {
  Worker(settings, progress).run();
  return EXIT_SUCCESS;
}

int print_programs(const Settings& settings) {
  std::string functions;
  std::string calls;
  const Target target = settings.targets[0];
  for (std::uint64_t seed = settings.seed; seed - settings.seed < settings.programs; ++seed) {
    if (!settings.wants(seed)) continue;
    const Program program = generate(seed);
    std::vector<Check> checks;
    try {
      for (const Expected& expected : expectation_of(program, target).readings) {
        const std::size_t count = tells_anything(expected) ? expected.values.size() : 0;
        checks.push_back({expected, {}});
        if (count > 0) checks.back().positions = {0, count / 3, count - 1};
      }
    } catch (const Invalid&) {
      continue;
    }
    functions += print_function(fmt::format("seed_{}", seed), program, checks);
    calls += fmt::format("  seed_{}(Target::{});\n", seed, target);
  }
  fmt::print("{}", print_file(functions, calls));
  return EXIT_SUCCESS;
}

}  // namespace onepass::fuzz
