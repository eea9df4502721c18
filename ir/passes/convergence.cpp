// A warp's lanes are together until the first region in which only some of them may wait for the
// others. From there on no branch counts as uniform, since lanes may meet in different iterations
// of a loop. They are together again after a check or a barrier, until the next branch that
// matters.
#include "ir/kernel/builder.hpp"
#include "ir/passes/divergence.hpp"
#include "ir/passes/warps.hpp"

namespace onepass::detail::inline ir {

Function check_convergence(const Function& function) {
  const Divergence divergence(function, ThreadScope::warp);
  const Regions& regions = divergence.regions();

  Id first_divergent = no_id;
  std::vector<bool> holds_wait(function.size());
  for (Id id = 0; id < function.size(); ++id) {
    if (!is_collective(function[id].op) && function[id].op != Op::barrier) continue;
    Id outermost = no_id;
    for (Id region = regions.parent[id]; region != no_id; region = regions.parent[region]) {
      holds_wait[region] = true;
      outermost = region;
    }
    if (divergence.diverges_between(id, no_id))
      first_divergent = std::min(first_divergent, outermost);
  }

  Builder builder;
  std::vector<Id> copies(function.size());
  bool are_together = true;
  for (Id id = 0; id < function.size(); ++id) {
    Instruction instruction = function[id];
    const Op op = instruction.op;
    const Id region = op == Op::leave                    ? instruction.operands[0]
                      : op == Op::else_ || op == Op::end ? regions.parent[id]
                                                         : id;
    if (id >= first_divergent && holds_wait[region]) are_together = false;
    if (is_collective(op) && !are_together) builder.statement(Op::reconverge);
    are_together |= is_collective(op) || op == Op::barrier;
    for (Id& operand : instruction.inputs()) operand = copies[operand];
    copies[id] = builder.add(instruction).id;
  }
  return builder.finish();
}

}  // namespace onepass::detail::inline ir
