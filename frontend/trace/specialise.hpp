// From a traced kernel to the code for one kind of launch.
#pragma once

#include <onepass/target.hpp>

#include "frontend/trace/kernel_notes.hpp"
#include "frontend/trace/shared_sizes.hpp"
#include "frontend/trace/update_planner.hpp"
#include "ir/passes/warps.hpp"
#include "runtime/eval/views.hpp"

namespace onepass::detail::inline frontend {

/// What a launch's code is specialised for.
struct Variant {
  /// By slot: the values that become constants.
  std::map<std::uint64_t, std::uint64_t> constants;
  UpdateChoices updates;
  WarpLayout warps;

  auto operator<=>(const Variant&) const = default;
};

class Specialiser {
 public:
  /// The notes must outlive it.
  Specialiser(const Function& traced, const KernelNotes& notes, bool checks_bounds);

  /// The kernel, with its subscripts and updates.
  [[nodiscard]] const Function& function() const { return function_; }
  [[nodiscard]] const SharedSizes& shared_sizes() const { return shared_sizes_; }
  /// Whether its threads work together, so that a launch must choose the block.
  [[nodiscard]] bool needs_blocks() const { return needs_blocks_; }
  [[nodiscard]] bool has_warps() const { return has_warps_; }

  /// Whether the variant depends on the scalar argument in this slot.
  [[nodiscard]] bool depends_on(std::uint64_t slot) const;
  /// `start`, and then all that the variant depends on. It is much cheaper than the variant itself.
  [[nodiscard]] Words key_for(std::initializer_list<std::uint64_t> start, const Grid& grid,
                              std::span<const std::uint64_t> slots) const;
  [[nodiscard]] Variant variant_for(const Grid& grid, std::span<const std::uint64_t> slots,
                                    Target target) const;
  [[nodiscard]] Function specialised(const Variant& variant, Target target) const;

  /// Whether each thread surely writes all elements of the view, and reads none.
  [[nodiscard]] bool fills_row(const ViewSlots& view) const;

 private:
  [[nodiscard]] Function with_fields_together(const Function& thread, const Variant& variant) const;

  const KernelNotes& notes_;
  const bool checks_bounds_;
  const bool needs_blocks_;
  const bool has_warps_;
  Function function_;
  const SharedSizes shared_sizes_;
  const UpdatePlanner updates_;
};

}  // namespace onepass::detail::inline frontend
