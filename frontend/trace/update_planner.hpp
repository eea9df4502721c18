// Chooses, for each launch of a kernel, how its updates are done.
#pragma once

#include <map>

#include "frontend/trace/kernel_notes.hpp"
#include "ir/passes/reaches.hpp"
#include "ir/passes/updates.hpp"
#include "runtime/support/fork.hpp"

namespace onepass::detail::inline frontend {

class UpdatePlanner {
 public:
  /// Both must outlive it. The function has been through `number_values` and `remove_dead_code`.
  UpdatePlanner(const Function& function, const KernelNotes& notes);

  /// `room` is how many bytes the replicas may take.
  [[nodiscard]] UpdateChoices choose(const Grid& grid, std::span<const std::uint64_t> slots,
                                     std::int64_t room) const;

 private:
  [[nodiscard]] std::set<Id> contended(const Grid& grid,
                                       std::span<const std::uint64_t> slots) const;

  const Function& function_;
  const KernelNotes& notes_;
  const ReachFinder finder_;
  const std::set<Id> accumulators_;
  /// The arguments and shared arrays that have an `update`.
  std::set<Id> updated_;

  /// Recent answers of `contended`, by all the numbers that they depend on.
  mutable std::map<std::vector<std::uint64_t>, std::set<Id>> known_;
  mutable Mutex mutex_;
};

}  // namespace onepass::detail::inline frontend
