// What the process may use: the machine's resources, within the limits of its control groups.
#pragma once

#include <filesystem>
#include <limits>

namespace onepass::detail::inline runtime {

struct Allowance {
  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  /// In bytes.
  double memory = unlimited;
  double swap = unlimited;
  /// A quota of processor time, in cores.
  double cores = unlimited;
};

/// The limits of the process's control groups and their ancestors, in version 1 or 2. `root` is the
/// folder that holds `proc` and `sys`.
Allowance read_control_groups(const std::filesystem::path& root);

/// As it was at first use.
const Allowance& allowance();

}  // namespace onepass::detail::inline runtime
