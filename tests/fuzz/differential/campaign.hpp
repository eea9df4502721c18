// A supervisor runs the programs in a worker process, and starts another whenever one dies. They
// share their progress in memory, so a crash or a hang is a symptom like any other, and shrinks
// too.
#pragma once

#include <chrono>
#include <string>

#include "generate.hpp"

namespace onepass::fuzz {

struct Settings {
  std::uint64_t seed = 0;
  std::uint64_t programs = UINT64_MAX;
  /// After this, no program starts.
  std::uint64_t seconds = 60;
  /// The processor time after which a program has hung.
  std::uint64_t patience = 60;
  /// It stops after this many.
  std::uint64_t findings = 1;
  std::vector<Target> targets{Target::cpu, Target::interpreter};
  /// Seeds of other themes are passed over.
  std::optional<Theme> only;
  /// To test the tool itself, programs with a scan do this: `crash`, `hang` or `lie`.
  std::string pretend;
  /// Prints the programs instead.
  bool prints = false;

  [[nodiscard]] bool wants(std::uint64_t each) const { return !only || theme_of(each) == only; }
};

enum class Symptom : std::uint8_t { none, wrong_value, wrong_error, crash, hang };

struct Progress {
  /// Of the program under way.
  std::uint64_t seed;
  std::size_t target;
  std::chrono::steady_clock::time_point start;
  /// By target.
  std::array<std::uint64_t, 3> compared;
  std::uint64_t skipped;
  std::uint64_t findings;

  /// Unless it is `none`, that program has failed, and these edits have kept it failing.
  Symptom symptom;
  std::array<int, 2000> edits;
  std::size_t edit_count;
  /// The one that is being tried, and whether one has been kept since they last started from 0.
  int edit;
  bool has_shrunk;
  bool is_shrunk;
  std::chrono::steady_clock::time_point shrinking_start;

  void note(Symptom found);
  void next_program();
  [[nodiscard]] bool is_over(const Settings& settings) const;
  [[nodiscard]] Program program() const;
};

/// A worker keeps to the seeds of one batch, which share a value of `ONEPASS_CPU`.
inline constexpr std::uint64_t batch_size = 500;

/// These give the exit status.
int supervise(const Settings& settings, char** arguments);
int work(const Settings& settings, Progress& progress);
int print_programs(const Settings& settings);

/// Maps the progress that a worker was given, or is null in a supervisor.
Progress* inherited_progress();

/// Prints what is wrong and the program, whose checks are given, and moves on.
void report(const Settings& settings, Progress& progress, std::string_view what,
            std::string_view function);

}  // namespace onepass::fuzz
