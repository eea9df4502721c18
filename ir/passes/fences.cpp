// PTX and C++ order two threads only if the reader, too, has a fence after its atomic. The fence
// before it publishes what other threads of the block wrote before a barrier.
#include "ir/kernel/builder.hpp"
#include "ir/passes/warps.hpp"

namespace onepass::detail::inline ir {

Function fence_atomics(const Function& function) {
  if (!function.contains(Op::fence)) return function;
  std::uint64_t widest = fence_scope::block;
  for (const Instruction& each : function.code) {
    if (each.op == Op::fence) widest = std::max(widest, each.immediate);
  }

  Builder builder;
  std::vector<Id> copies(function.size());
  // Whether the thread has touched no memory and met no other since a fence of the widest scope.
  bool is_fenced = false;
  for (Id id = 0; id < function.size(); ++id) {
    Instruction instruction = function[id];
    const Op op = instruction.op;
    const bool observes = has(op, trait::atomic) && !instruction.has_flag(flag::result_unused);
    const bool is_in_block = observes && function[instruction.operands[0]].op == Op::shared;
    const Instruction fence{.op = Op::fence,
                            .flags = flag::implicit,
                            .immediate = is_in_block ? fence_scope::block : widest};
    if (observes && !is_fenced) builder.add(fence);
    for (Id& operand : instruction.inputs()) operand = copies[operand];
    copies[id] = builder.add(instruction).id;
    if (observes) builder.add(fence);

    // Most regions on the way from a fence to its atomic are bounds checks.
    const bool ends_check = op == Op::end && function[id - 1].op == Op::fail;
    if (op == Op::fence) {
      is_fenced |= instruction.immediate == widest;
    } else if (is_access(op) || is_collective(op) || op == Op::barrier || op == Op::loop ||
               op == Op::else_ || (op == Op::end && !ends_check)) {
      is_fenced = false;
    }
  }
  return builder.finish();
}

}  // namespace onepass::detail::inline ir
