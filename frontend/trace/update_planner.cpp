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
      accumulators_(notes.has_private_rows ? std::set<Id>() : find_accumulators(function)) {
  for (const Instruction& instruction : function.code) {
    if (instruction.op == Op::update && !notes.has_private_rows &&
        function[instruction.operands[0]].op != Op::local)
      updated_.insert(instruction.operands[0]);
  }
  if (updated_.empty() && accumulators_.empty()) return;
  deciding_slots_ = finder_.slots();
  for (std::uint64_t slot = 0; slot < grid_slot::log; ++slot) deciding_slots_.push_back(slot);
  for (const Id memory : accumulators_) {
    const ViewSlots& view = notes.argument_of(function[memory].immediate);
    for (std::size_t axis = 0; axis < view.rank; ++axis)
      deciding_slots_.insert(deciding_slots_.end(), {view.extent(axis), view.stride(axis)});
  }
}

UpdateChoices UpdatePlanner::choose(const Grid& grid, std::span<const std::uint64_t> slots,
                                    std::int64_t room) const {
  UpdateChoices choices;
  if (updated_.empty() && (accumulators_.empty() || room == 0)) return choices;
  for (const Id memory : find_contended(function_, finder_.regions(), finder_.find(grid, slots))) {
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
