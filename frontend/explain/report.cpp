#include "frontend/explain/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "frontend/array/counted.hpp"
#include "runtime/device/device.hpp"
#include "runtime/support/printable.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// Counts the arrays, and names the first few that are columns.
std::string arrays_text(const PlannedGraph& planned, std::span<const Id> arrays) {
  constexpr std::size_t most_names = 3;
  std::vector<std::string> names;
  for (const Id array : arrays) {
    if (const std::string name = planned.name_of(array); !name.empty() && names.size() < most_names)
      names.push_back(fmt::format("\"{}\"", name));
  }
  std::string text = counted(arrays.size(), "array");
  if (names.empty()) return text;
  const std::size_t others = arrays.size() - names.size();
  return fmt::format("{}: {}{}", text, fmt::join(names, ", "),
                     others > 0 ? fmt::format(" and {} more", others) : "");
}

std::string kernel_text(const KernelFacts& kernel, std::size_t number) {
  std::string text = fmt::format("\nkernel {} on {}: {}\n", number,
                                 to_string(kernel.planned.target), printable(kernel.launch.label));
  const auto add = [&](std::string_view heading, const std::string& words) {
    constexpr std::size_t margin = 10;
    text += fmt::format("  {:{}}{}\n", heading, margin - 2, wrapped(printable(words), 80, margin));
  };
  if (!kernel.operations.empty()) add("fuses", operations_text(kernel.operations));
  const bool has_stages = kernel.launch.kernel.stages.size() > 1;
  const bool only_merges =
      kernel.launch.share == Share::merge && kernel.group.graph.contains(Op::reduce);
  const std::string space = only_merges ? fmt::format("the pieces from kernel {}", number - 1)
                            : kernel.group.shape.empty() ? "one element"
                                                         : to_string(kernel.group.shape);
  add("over",
      has_stages ? fmt::format("{}, in {}", space, stages_text(kernel.launch.kernel)) : space);
  std::string_view heading = "loops";
  for (const auto line : std::views::split(kernel.launch.loops, '\n')) {
    if (line.empty()) continue;
    text += fmt::format("  {:8}{}\n", std::exchange(heading, ""),
                        printable(std::string(line.begin(), line.end())));
  }
  add("reads", kernel.inputs.empty() ? "nothing"
                                     : fmt::format("{} from {}", bytes_text(kernel.bytes_read),
                                                   arrays_text(kernel.planned, kernel.inputs)));
  std::vector<Id> results(kernel.launch.results.size());
  std::ranges::transform(kernel.launch.results, results.begin(), &Result::array);
  add("writes", fmt::format("{} to {}", bytes_text({kernel.bytes_written}),
                            arrays_text(kernel.planned, results)));
  add("ends", kernel.reason);
  for (const std::string& hint : kernel.hints) add("hint", hint);
  return text;
}

/// A line for each loop or recorded call that begins with the kernel.
std::string headings_before(const Explanation& explanation, std::size_t number) {
  std::string text;
  for (const auto& [title, first, end, depth] : explanation.sections) {
    if (first != number || end == first) continue;
    const std::string kernels = end == first + 1 ? fmt::format("kernel {}", first)
                                                 : fmt::format("kernels {} to {}", first, end - 1);
    text += fmt::format("\n{}{}: {}\n", depth > 0 ? "inside it, " : "", printable(title), kernels);
  }
  return text;
}

}  // namespace

std::string bytes_text(Amount bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  auto size = static_cast<double>(bytes.count);
  std::size_t unit = 0;
  for (; size >= 999.5; size /= 1000) ++unit;
  return fmt::format("{}{:.3g} {}", bytes.is_exact ? "" : "at most ", size, units.at(unit));
}

std::string operations_text(std::span<const Operation> operations) {
  std::string text;
  for (const auto& [name, count] : operations) {
    if (!text.empty()) text += ", ";
    text += count == 1 ? name : fmt::format("{} {}", count, name);
  }
  return text;
}

std::string stages_text(const Kernel& kernel) {
  std::string stages = counted(kernel.stages.size(), "stage");
  if (kernel.bodies.size() == kernel.stages.size()) return stages;
  return fmt::format("{} that share {} {}", stages, kernel.bodies.size(),
                     kernel.bodies.size() == 1 ? "body" : "bodies");
}

std::string wrapped(std::string_view text, std::size_t width, std::size_t indent) {
  std::string lines;
  while (text.size() > width) {
    std::size_t space = text.rfind(' ', width);
    if (space == std::string_view::npos) space = text.find(' ');
    if (space == std::string_view::npos) break;
    // A count stays with what it counts.
    const std::size_t word = text.find_last_not_of("0123456789", space - 1);
    if (word > 0 && word < space - 1 && text[word] == ' ') space = word;
    lines.append(text.substr(0, space)).append("\n").append(indent, ' ');
    text.remove_prefix(space + 1);
  }
  return lines.append(text);
}

std::string report(const Explanation& explanation) {
  if (explanation.kernels.empty()) return "no kernels: all that was asked for is in memory\n";
  Amount read;
  Amount written;
  for (const KernelFacts& kernel : explanation.kernels) {
    read = {read.count + kernel.bytes_read.count, read.is_exact && kernel.bytes_read.is_exact};
    written.count += kernel.bytes_written;
  }
  std::string text =
      fmt::format("{}, reading {} and writing {}\n", counted(explanation.kernels.size(), "kernel"),
                  bytes_text(read), bytes_text(written));
  for (const Repetition& repetition : explanation.repetitions) {
    const std::size_t again = repetition.first + repetition.period;
    for (std::size_t number = repetition.first; number < again; ++number)
      text +=
          headings_before(explanation, number) + kernel_text(explanation.kernels[number], number);
    if (repetition.times == 1) continue;
    text += fmt::format(
        "\nkernels {} to {} do the same as {}, {} more times\n", again, repetition.end() - 1,
        repetition.period == 1 ? fmt::format("kernel {}", repetition.first)
                               : fmt::format("kernels {} to {}", repetition.first, again - 1),
        repetition.times - 1);
  }
  return text;
}

}  // namespace onepass::detail::inline frontend
