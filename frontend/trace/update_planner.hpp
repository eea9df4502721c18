// Chooses, for each launch of a kernel, how its updates are done.
#pragma once

#include "frontend/trace/kernel_notes.hpp"
#include "ir/passes/reaches.hpp"
#include "ir/passes/updates.hpp"

namespace onepass::detail::inline frontend {

class UpdatePlanner {
 public:
  /// Both must outlive it. The function has been through `number_values` and `remove_dead_code`.
  UpdatePlanner(const Function& function, const KernelNotes& notes);

  /// `room` is how many bytes the replicas may take.
  [[nodiscard]] UpdateChoices choose(const Grid& grid, std::span<const std::uint64_t> slots,
                                     std::int64_t room) const;
  /// The slots whose words `choose` depends on, those of the grid included.
  [[nodiscard]] std::span<const std::uint64_t> deciding_slots() const { return deciding_slots_; }

 private:
  const Function& function_;
  const KernelNotes& notes_;
  const ReachFinder finder_;
  const std::set<Id> accumulators_;
  /// The arguments and shared arrays that have an `update`.
  std::set<Id> updated_;
  std::vector<std::uint64_t> deciding_slots_;
};

}  // namespace onepass::detail::inline frontend
