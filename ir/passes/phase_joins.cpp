#include "ir/passes/phase_joins.hpp"

#include "ir/kernel/builder.hpp"
#include "ir/passes/divergence.hpp"

namespace onepass::detail::inline ir {

Function join_conditional_barriers(const Function& thread) {
  constexpr int most_regions_in_a_row = 3;
  // A `reconverge` ends a phase as well as a barrier does, and waits only for a warp.
  const Op join = thread.contains(Op::reconverge) ? Op::reconverge : Op::barrier;
  if (!thread.contains(join)) return thread;
  const Divergence divergence(thread, ThreadScope::block);
  const Regions& regions = divergence.regions();
  const bool keeps_in_step = !divergence.diverges_at_a_barrier();

  std::vector<bool> holds_barrier(thread.size());
  Id after_returns = 0;
  for (Id id = 0; id < thread.size(); ++id) {
    if (thread[id].op == Op::return_) after_returns = id + 1;
    if (!ends_phase(thread[id].op)) continue;
    for (Id region = regions.parent[id]; region != no_id; region = regions.parent[region])
      holds_barrier[region] = true;
  }

  Builder builder;
  std::vector<Id> copies(thread.size());
  // For each open region: how many nested regions with barriers have come since its own last
  // barrier.
  std::vector<int> passed{0};
  for (Id id = 0; id < thread.size(); ++id) {
    Instruction instruction = thread[id];
    // If threads diverge at barriers, one may skip a barrier where another waits, and then return.
    // A new barrier is then safe only at the top level, after the last `return`.
    const bool is_unseen = keeps_in_step || (passed.size() == 1 && id >= after_returns);
    if (holds_barrier[id] && ++passed.back() > most_regions_in_a_row && is_unseen) {
      builder.statement(join);
      passed.back() = 1;
    }
    if (ends_phase(instruction.op) || instruction.op == Op::else_) passed.back() = 0;
    if (has(instruction.op, trait::opens)) passed.push_back(0);
    if (instruction.op == Op::end) passed.pop_back();
    for (Id& operand : instruction.inputs()) operand = copies[operand];
    copies[id] = builder.add(instruction).id;
  }
  return builder.finish();
}

}  // namespace onepass::detail::inline ir
