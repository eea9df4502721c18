#include "frontend/trace/update_planner.hpp"

#include "ir/passes/ownership.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// The length of a replica for the view, or 0 if none would pay. Lengths go up in steps, so that
/// views of similar sizes share their code.
std::int64_t replica_length(const Layout& view, const Grid& grid) {
  constexpr std::int64_t always_pays = 1 << 16;
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.strides[axis] < 0) return 0;
    last += (view.shape[axis] - 1) * view.strides[axis];
  }
  if (last >= std::max(always_pays, volume(grid.threads) / 4)) return 0;
  std::int64_t length = 256;
  while (length <= last) length *= 4;
  return length;
}

}  // namespace

UpdatePlanner::UpdatePlanner(const Function& function, const KernelNotes& notes)
    : function_(function),
      notes_(notes),
      finder_(function),
      accumulators_(find_accumulators(function)) {
  for (const Instruction& instruction : function.code) {
    if (instruction.op == Op::update && function[instruction.operands[0]].op != Op::local)
      updated_.insert(instruction.operands[0]);
  }
}

std::set<Id> UpdatePlanner::contended(const Grid& grid,
                                      std::span<const std::uint64_t> slots) const {
  constexpr std::size_t most_known = 256;
  std::vector<std::uint64_t> key(slots.begin(), slots.begin() + grid_slot::log);
  for (const std::uint64_t slot : finder_.slots()) key.push_back(slots[slot]);
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
  }
  std::set<Id> memories = find_contended(function_, finder_.regions(), finder_.find(grid, slots));
  const std::lock_guard lock(mutex_);
  if (known_.size() == most_known) known_.clear();
  known_.emplace(std::move(key), memories);
  return memories;
}

UpdateChoices UpdatePlanner::choose(const Grid& grid, std::span<const std::uint64_t> slots,
                                    std::int64_t room) const {
  UpdateChoices choices;
  if (updated_.empty() && (accumulators_.empty() || room == 0)) return choices;
  for (const Id memory : contended(grid, slots)) {
    if (updated_.contains(memory)) choices.contended.insert(memory);
    if (!accumulators_.contains(memory)) continue;
    const Instruction& buffer = function_[memory];
    const std::int64_t length = replica_length(notes_.layout_of(buffer.immediate, slots), grid);
    if (length == 0 || length * size_of(buffer.type) > room) continue;
    choices.replicas[memory] = length;
    room -= length * size_of(buffer.type);
  }
  return choices;
}

}  // namespace onepass::detail::inline frontend
