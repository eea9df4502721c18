#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "runtime/profile/output.hpp"
#include "runtime/support/printable.hpp"

namespace onepass::detail::inline runtime {
namespace {

using Branch = Recorded::Branch;

constexpr std::array<std::string_view, 9> activity_names{"parsing", "planning", "compiling",
                                                         "copying", "running",  "waiting",
                                                         "writing", "other",    "user"};

/// Clamped at 0, since zones that were closed out of order may outlast their parent.
std::int64_t self_time(const Branch& branch) {
  return std::max<std::int64_t>(0, branch.total - branch.in_children);
}

std::string milliseconds(std::int64_t time) {
  return fmt::format("{:.3f}", static_cast<double>(time) / 1e6);
}

std::string bandwidth(const Branch& branch) {
  const std::int64_t time = branch.on_device > 0 ? branch.on_device : branch.total;
  if (branch.bytes == 0 || time <= 0) return "";
  return fmt::format("{:.2f}", static_cast<double>(branch.bytes) / static_cast<double>(time));
}

/// Names go last, where their lengths and scripts do not shift the numbers.
class Rows {
 public:
  explicit Rows(bool has_device) : has_device_(has_device) {}

  void add(const std::array<std::string, 5>& cells, std::size_t depth, std::string_view name) {
    constexpr std::size_t deepest_indent = 64;
    text += fmt::format("{:>8} {:>11} {:>11} ", cells[0], cells[1], cells[2]);
    if (has_device_) text += fmt::format("{:>11} ", cells[3]);
    text +=
        fmt::format("{:>8}  {:{}}{}\n", cells[4], "", 2 * std::min(depth, deepest_indent), name);
  }

  std::string text;

 private:
  bool has_device_;
};

std::string summary(const Recorded& recorded) {
  std::array<std::int64_t, activity_names.size()> times{};
  for (const Branch& branch : recorded.branches)
    times[static_cast<std::size_t>(branch.activity)] += self_time(branch);
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (times[i] > 0)
      parts.push_back(fmt::format("{} {}", activity_names[i], milliseconds(times[i])));
  }
  if (parts.empty()) parts.emplace_back("none");
  return fmt::format("Self times in these {} ms: {}\n", milliseconds(recorded.duration),
                     fmt::join(parts, ", "));
}

}  // namespace

std::string_view name_of(Activity activity) {
  return activity_names[static_cast<std::size_t>(activity)];
}

std::string report_of(const Recorded& recorded) {
  const std::vector<Branch>& branches = recorded.branches;
  std::vector<std::vector<std::size_t>> children(branches.size());
  std::vector<std::int64_t> on_device(branches.size());
  for (std::size_t i = branches.size(); i-- > 1;) {
    children[branches[i].parent].push_back(i);
    on_device[i] += branches[i].on_device;
    on_device[branches[i].parent] += on_device[i];
  }

  Rows rows(on_device[0] > 0);
  rows.add({"calls", "total ms", "self ms", "GPU ms", "GB/s"}, 0, "zone");
  std::vector<std::pair<std::size_t, std::size_t>> stack{{0, 0}};
  while (!stack.empty()) {
    const auto [i, depth] = stack.back();
    stack.pop_back();
    for (const std::size_t child : children[i]) stack.emplace_back(child, depth + 1);
    if (i == 0) continue;
    const Branch& branch = branches[i];
    rows.add(
        {std::to_string(branch.calls), milliseconds(branch.total), milliseconds(self_time(branch)),
         on_device[i] > 0 ? milliseconds(on_device[i]) : "", bandwidth(branch)},
        depth - 1, printable(branch.name));
  }
  return rows.text + summary(recorded);
}

}  // namespace onepass::detail::inline runtime
