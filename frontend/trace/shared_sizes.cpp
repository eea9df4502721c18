#include "frontend/trace/shared_sizes.hpp"

#include <algorithm>
#include <bit>

#include "ir/core/strict_floats.hpp"
#include "ir/passes/passes.hpp"
#include "runtime/eval/views.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// Adds at most an eighth, and nothing to a length that may be near the limit of a GPU.
std::int64_t rounded_length(std::int64_t length) {
  constexpr std::int64_t longest_rounded = 2048;
  if (length > longest_rounded) return length;
  const auto step = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(length) / 8);
  return round_up(std::max<std::int64_t>(length, 1), std::max<std::int64_t>(step, 16));
}

}  // namespace

SharedSizes::SharedSizes(Function& function, const KernelNotes& notes) : notes_(notes) {
  if (notes.sized_at_launch.empty()) return;
  std::vector<bool> is_needed(function.size());
  for (Id id = function.size(); id-- > 0;) {
    const Instruction& instruction = function[id];
    const Op op = instruction.op;
    if (op != Op::result && !is_needed[id]) continue;
    is_needed[id] = true;
    for (const Id operand : instruction.inputs()) is_needed[operand] = true;
    const bool is_arithmetic =
        !has(op, trait::stateful) && !instruction.inputs().empty() && op != Op::subscript;
    if (is_complex(instruction.type) ||
        (!is_arithmetic && op != Op::result && op != Op::parameter && op != Op::constant)) {
      throw TraceError(
          "shared: an extent must be known at the launch, so compute it only from Expr arguments, "
          "shapes, block_dim() and grid_size()");
    }
  }
  std::vector<Id> copies(function.size());
  for (Id id = 0; id < function.size(); ++id) {
    if (!is_needed[id]) continue;
    Instruction copy = function[id];
    for (Id& operand : copy.inputs()) operand = copies[operand];
    const bool is_leaf = copy.inputs().empty() || copy.op == Op::result;
    evaluators_.push_back(is_leaf ? nullptr
                                  : evaluator(copy.op, code_[copy.operands[0]].type, copy.type));
    copies[id] = code_.size();
    code_.code.push_back(copy);
    if (copy.op == Op::result) function.code[id] = no_operation;
  }
  function = remove_dead_code(function);
}

bool SharedSizes::depends_on(std::uint64_t slot) const {
  return std::ranges::any_of(code_.code, [&](const Instruction& each) {
    return each.op == Op::parameter && each.immediate == slot;
  });
}

void SharedSizes::compute(std::span<std::uint64_t> slots) const {
  if (code_.size() == 0) return;
  const StrictFloats strict;
  Words values(code_.size());
  for (Id id = 0; id < code_.size(); ++id) {
    const Instruction& instruction = code_[id];
    const auto operand = [&](std::size_t i) {
      return instruction.operands[i] == no_id ? 0 : values[instruction.operands[i]];
    };
    switch (instruction.op) {
      case Op::constant: values[id] = instruction.immediate; break;
      case Op::parameter: values[id] = slots[instruction.immediate]; break;
      case Op::result: slots[instruction.immediate] = operand(0); break;
      default: values[id] = evaluators_[id](operand(0), operand(1), operand(2));
    }
  }
  for (const SizedAtLaunch& array : notes_.sized_at_launch) {
    // Far over any limit, so that products cannot overflow.
    constexpr std::int64_t huge = INT32_MAX;
    std::int64_t length = 1;
    for (const std::uint32_t slot : array.extent_slots) {
      const auto extent = static_cast<std::int64_t>(slots[slot]);
      if (extent < 0) raise<LaunchError>("{} has the negative extent {}", array.name, extent);
      length = std::min(length * std::min(extent, huge), huge);
    }
    slots[array.length_slot] = rounded_length(length);
  }
}

}  // namespace onepass::detail::inline frontend
