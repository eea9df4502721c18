// First calls and peak memory depend on what a process has done before, so this program starts
// itself again for each such measurement.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace onepass::bench {

enum class Llvm { cold, started };

/// Must be defined at namespace scope, so that the new process has it too.
class Probe {
 public:
  Probe(std::string name, std::function<double()> measure);

  /// With `Llvm::started` the new process first compiles and runs a few unrelated kernels.
  /// `variables` are assignments for the shell.
  [[nodiscard]] double in_new_process(Llvm llvm, std::string_view variables = "") const;

  /// The new process's side: it is given `flag` and the probe's name.
  static constexpr std::string_view flag = "--probe";
  static void answer(const std::string& name, std::string_view llvm);

 private:
  std::string name_;
};

/// Throws if a cache spared the work its compilation.
double seconds_with_compilation(const std::function<void()>& work);

/// The most that this process has had resident: code, libraries and stacks too.
double peak_resident_bytes();

/// Runs a shell command and gives what it printed. Throws if it fails.
std::string output_of(const std::string& command);

}  // namespace onepass::bench
