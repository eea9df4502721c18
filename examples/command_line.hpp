// What the examples share: options, --help, and reporting errors.
#pragma once

#include <functional>
#include <onepass/target.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

struct Option {
  const char* name;
  /// Holds the default, and gets what the user gives. Numbers run from 1 to the largest `int`.
  std::variant<int*, std::string*> value;
  const char* help;
};

struct Example {
  const char* summary;
  /// `--target` and `--help` come on top of these.
  std::vector<Option> options;
  /// Says whether its result was right, unless it had nothing to check it against.
  std::function<std::optional<bool>(onepass::Target)> run;
  /// Gets the arguments that are not options, if the example takes files.
  std::vector<std::string>* files = nullptr;
  /// What --help calls those.
  const char* files_usage = " [FILE]...";
};

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Gives the exit code: 0 for a right result, 1 for a wrong one or an error, 2 for bad arguments.
int run_example(int argc, char** argv, const Example& example);
