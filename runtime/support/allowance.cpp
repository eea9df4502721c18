#include "runtime/support/allowance.hpp"

#include <sys/sysinfo.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace onepass::detail::inline runtime {
namespace {

/// A number of the file, counted from 0. "max", -1 and a missing file all mean no limit.
double read_limit(const std::filesystem::path& file, int position = 0) {
  std::ifstream in(file);
  in.imbue(std::locale::classic());
  double number = -1;
  for (int i = 0; i <= position; ++i) in >> number;
  return in && number >= 0 ? number : Allowance::unlimited;
}

void add_limits(const std::filesystem::path& group, Allowance& limits) {
  limits.memory = std::min({limits.memory, read_limit(group / "memory.max"),
                            read_limit(group / "memory.limit_in_bytes")});
  limits.swap = std::min(limits.swap, read_limit(group / "memory.swap.max"));
  for (const auto& [quota, period] :
       {std::pair(read_limit(group / "cpu.max"), read_limit(group / "cpu.max", 1)),
        std::pair(read_limit(group / "cpu.cfs_quota_us"),
                  read_limit(group / "cpu.cfs_period_us"))}) {
    if (quota != Allowance::unlimited) limits.cores = std::min(limits.cores, quota / period);
  }
}

}  // namespace

Allowance read_control_groups(const std::filesystem::path& root) {
  Allowance limits;
  std::ifstream groups(root / "proc/self/cgroup");
  // A line is number:controllers:path, with no controllers in version 2.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    // In a container the mounted folder may be the group itself, whatever the path says.
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    add_limits(group, limits);
    for (const auto& name : std::filesystem::path(path).relative_path())
      add_limits(group /= name, limits);
  }
  return limits;
}

const Allowance& allowance() {
  static const Allowance limits = [] {
    Allowance found = read_control_groups("/");
    if (struct sysinfo machine{}; sysinfo(&machine) == 0) {
      found.memory =
          std::min(found.memory, static_cast<double>(machine.totalram) * machine.mem_unit);
      found.swap = std::min(found.swap, static_cast<double>(machine.totalswap) * machine.mem_unit);
    }
    return found;
  }();
  return limits;
}

}  // namespace onepass::detail::inline runtime
