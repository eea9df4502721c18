#include "command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <limits>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>

using onepass::Target;

namespace {

Target target_named(std::string_view name) {
  if (name == "cpu") return Target::cpu;
  if (name == "cuda") return Target::cuda;
  if (name == "interpreter") return Target::interpreter;
  throw UsageError(fmt::format("--target takes cpu, cuda or interpreter, not '{}'", name));
}

int positive_number(std::string_view flag, std::string_view text) {
  int number = 0;
  const char* stop = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  if (stop != text.data() + text.size() || number < 1) {
    throw UsageError(fmt::format("{} takes a whole number from 1 to {}, not '{}'", flag,
                                 std::numeric_limits<int>::max(), text));
  }
  return number;
}

/// Takes both `--name value` and `--name=value`.
Target parse(std::span<const std::string_view> arguments, const Example& example) {
  const std::vector<Option>& options = example.options;
  std::optional<Target> target;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string_view argument = *next++;
    if (example.files != nullptr && !argument.starts_with('-')) {
      example.files->emplace_back(argument);
      continue;
    }
    const std::string_view flag = argument.substr(0, argument.find('='));
    const auto option = std::ranges::find(options, flag, &Option::name);
    if (option == options.end() && flag != "--target") {
      throw UsageError(fmt::format("there is no option '{}'", flag));
    }
    if (flag == argument && next == arguments.end()) {
      throw UsageError(fmt::format("{} needs a value", flag));
    }
    const std::string_view text = flag == argument ? *next++ : argument.substr(flag.size() + 1);

    if (option == options.end()) {
      target = target_named(text);
    } else if (int* const* number = std::get_if<int*>(&option->value)) {
      **number = positive_number(flag, text);
    } else {
      *std::get<std::string*>(option->value) = text;
    }
  }
  return target ? *target : onepass::default_target();
}

void print_help(std::string_view program, const Example& example) {
  constexpr std::string_view line = "  {:<10} {}\n";
  fmt::print("Usage: {} [OPTION VALUE]...{}\n{}\n\n", program,
             example.files != nullptr ? example.files_usage : "", example.summary);
  fmt::print(line, "--target", "cpu, cuda or interpreter (default: ONEPASS_TARGET, else cpu)");
  for (const auto& [name, value, help] : example.options) {
    const auto initial = std::visit([](auto* v) { return fmt::format("{}", *v); }, value);
    fmt::print(line, name, initial.empty() ? help : fmt::format("{} (default: {})", help, initial));
  }
  fmt::print(line, "--help", "print this");
}

}  // namespace

int run_example(int argc, char** argv, const Example& example) {
  const std::string_view path = argv[0];
  const std::string_view program = path.substr(path.rfind('/') + 1);
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  try {
    if (std::ranges::count(arguments, "--help") + std::ranges::count(arguments, "-h") > 0) {
      print_help(program, example);
      return 0;
    }
    const std::optional<bool> is_right = example.run(parse(arguments, example));
    if (!is_right) return 0;
    if (*is_right) {
      fmt::print("The result matches a plain loop.\n");
      return 0;
    }
    fmt::print(stderr, "{}: the result differs from a plain loop\n", program);
  } catch (const UsageError& error) {
    fmt::print(stderr, "{}: {}; try --help\n", program, error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "{}: out of memory; try a smaller size\n", program);
  } catch (const std::length_error&) {
    fmt::print(stderr, "{}: that size is beyond any memory; try a smaller one\n", program);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", program, error.what());
  }
  return 1;
}
