// For what a process does only once, or only at its end.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace onepass::test {

struct Finished {
  /// As from `waitpid`.
  int status;
  /// Both streams.
  std::string printed;

  [[nodiscard]] bool has_printed(std::string_view text) const {
    return printed.find(text) != std::string::npos;
  }
};

std::filesystem::path this_program();

std::ptrdiff_t open_descriptors();

/// Whether a sanitizer is loaded, which maps terabytes and keeps freed memory for a while.
bool is_sanitized();

Finished run_program(std::vector<std::string> command);

/// Runs a skipped test case of this program in a new process, with these variables (`NAME=value`)
/// set. It must pass.
Finished run_skipped_case(const std::string& name, const std::vector<std::string>& variables);

}  // namespace onepass::test
