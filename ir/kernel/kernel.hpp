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
  /// Where the stage's slot 0 lies in the launch's arguments.
  std::uint32_t first_argument = 0;
  /// The stages of a chain are neighbours and run in order on each element. Chains share no memory
  /// that either writes, so they may run side by side.
  std::uint32_t chain = 0;
};

/// The largest GPU block of a kernel with subgroups. It holds one subgroup, or several whose reads
/// are coalesced.
inline constexpr int subgroup_block_threads = 256;

inline constexpr std::int64_t nest_slot_bytes = 64;

struct Kernel {
  std::vector<Function> bodies;
  std::vector<Stage> stages;
  /// The number of temporary buffers, each a tile long, through which a stage hands values to later
  /// stages. With a `subgroup`, each has scratch memory of its own, and a slot is
  /// `nest_slot_bytes`.
  std::uint32_t scratch_slots = 0;
  std::uint32_t argument_count = 0;
  /// Set if the bodies loop over rows, as reductions and scans do. With 0, each `index` is one
  /// thread. Otherwise each `index` is a *subgroup* of this many threads, which differ in their
  /// `lane`, and the launch's width is the number of subgroups whose reads are coalesced.
  std::optional<int> subgroup;
  /// If not 0, the width of every launch of the kernel. Used for widths too small to fill a vector.
  int fixed_width = 0;
  /// Whether a result may have the memory of an array that is loaded at a computed index.
  bool overwrites_gathered = false;
  /// Whether neighbouring rows of the extent read the same elements, so that a GPU block should
  /// take several.
  bool is_stencil = false;

  [[nodiscard]] bool may_fail() const;
};

/// A launch runs every stage at each `index` (x, y) in [0, width) × [0, height).
template <class N>
struct BasicExtent {
  N width = 1;
  N height = 1;

  [[nodiscard]] N count() const { return width * height; }
};
using Extent = BasicExtent<std::int64_t>;

std::string to_string(const Kernel& kernel);

}  // namespace onepass::detail::inline ir
