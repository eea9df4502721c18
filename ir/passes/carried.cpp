#include "ir/passes/carried.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {

Carried::Carried(const Function& thread)
    : thread_(thread),
      divergence_(thread, ThreadScope::block),
      keeps_in_step_(!divergence_.diverges_at_a_barrier()),
      is_recomputed_(thread.size()),
      needed_until_(thread.size(), 0) {
  for (Id id = 0; id < thread.size(); ++id) {
    const Instruction& instruction = thread[id];
    const bool is_cheap =
        !has(instruction.op, trait::stateful) && !has(instruction.op, trait::library);
    is_recomputed_[id] = is_memory(instruction.op) ||
                         (is_cheap && std::ranges::all_of(instruction.inputs(), [&](Id operand) {
                            return is_recomputed_[operand] || is_uniform(operand);
                          }));
    if (instruction.op == Op::leave) continue;
    for (const Id operand : instruction.inputs()) {
      // A value that is defined before a loop and used inside it is live until the loop ends.
      Id until = id;
      for (Id region = regions().parent[id]; region != no_id && region > operand;
           region = regions().parent[region]) {
        if (thread[region].op == Op::loop) until = regions().end[region];
      }
      needed_until_[operand] = std::max(needed_until_[operand], until);
    }
  }
}

std::vector<Id> Carried::across(Id barrier) const {
  std::vector<bool> is_needed(barrier, false);
  std::vector<Id> needed;
  for (Id id = barrier; id-- > 0;) {
    if (!is_needed[id] && needed_until_[id] < barrier) continue;
    needed.push_back(id);
    if (!is_recomputed_[id]) continue;
    for (const Id operand : thread_[id].inputs()) is_needed[operand] = true;
  }
  std::ranges::reverse(needed);
  return needed;
}

}  // namespace onepass::detail::inline ir
