// What a back end compiles, and what one launch of it covers.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

/// One use of a body. Stages with the same structure share the body and differ in their arguments.
struct Stage {
  std::uint32_t body = 0;
  /// Where its slot 0 lies in the launch's arguments.
  std::uint32_t first_argument = 0;
  /// The stages of a chain are neighbours and run in order on each element. Chains share no memory
  /// that either writes, so they may run side by side.
  std::uint32_t chain = 0;
};

/// The most threads of a GPU that work together: one subgroup, or several abreast.
inline constexpr int subgroup_block_threads = 256;

struct Kernel {
  std::vector<Function> bodies;
  std::vector<Stage> stages;
  /// Places, each as large as a block of elements, through which stages hand values on.
  std::uint32_t scratch_slots = 0;
  std::uint32_t argument_count = 0;
  /// Set if its bodies loop over rows. Unless it is 0, each `index` then has a *subgroup* of so many
  /// threads, which differ in their `lane`, and the launch's width counts the subgroups abreast.
  std::optional<int> subgroup;
  /// Unless it is 0, the width of every launch. It is too small to fill a vector.
  int fixed_width = 0;

  [[nodiscard]] bool may_fail() const;
};

/// A launch runs every stage at each `index` (x, y) in [0, width) × [0, height). There, it runs
/// them for each z below `chunks`, in order.
struct Extent {
  std::int64_t width = 1;
  std::int64_t height = 1;
  std::int64_t chunks = 1;

  [[nodiscard]] std::int64_t count() const { return width * height; }
};

std::string to_string(const Kernel& kernel);

}  // namespace onepass::detail::inline ir
