#include "ir/passes/loop_counts.hpp"

#include "ir/core/arithmetic.hpp"

namespace onepass::detail::inline ir {

// Looks for this pattern:
//
//   loop { count = read counter; if (not count < end) leave; ...; counter = count + 1 }
LoopCounts::LoopCounts(const Function& function) : function_(function) {
  const Regions regions(function);
  std::vector<int> assignments(function.size(), 0);
  for (const Instruction& instruction : function.code) {
    if (instruction.op == Op::assign) ++assignments[instruction.operands[0]];
  }
  for (Id loop = 0; loop < function.size(); ++loop) {
    if (function[loop].op != Op::loop) continue;
    const Id count = loop + 1;
    const Instruction& last = function[regions.end[loop] - 1];
    if (function[count].op != Op::read || last.op != Op::assign) continue;
    const Id counter = function[count].operands[0];
    const Instruction& next = function[last.operands[1]];
    const bool counts_up = last.operands[0] == counter && assignments[counter] == 1 &&
                           natural_constant(function[counter].operands[0]) >= 0 &&
                           next.op == Op::add && next.operands[0] == count &&
                           natural_constant(next.operands[1]) == 1;

    Id test = count + 1;
    while (!has(function[test].op, trait::stateful)) ++test;
    if (!counts_up || function[test].op != Op::if_ || function[test + 1].op != Op::leave) continue;
    const Instruction& stops = function[function[test].operands[0]];
    if (stops.op != Op::bit_xor || natural_constant(stops.operands[1]) != 1) continue;
    const Instruction& goes_on = function[stops.operands[0]];
    if (goes_on.op == Op::less && goes_on.operands[0] == count) ends_[count] = goes_on.operands[1];
  }
}

Id LoopCounts::unwidened(Id id) const {
  while (function_[id].op == Op::cast && is_integral(function_[id].type) &&
         widens(function_[function_[id].operands[0]].type, function_[id].type)) {
    id = function_[id].operands[0];
  }
  return id;
}

std::int64_t LoopCounts::natural_constant(Id id) const {
  const Instruction& value = function_[unwidened(id)];
  if (value.op != Op::constant || !is_integral(value.type)) return -1;
  return from_bits<std::int64_t>(convert_bits(value.immediate, value.type, DType::int64));
}

bool LoopCounts::is_within(Id index, Id extent) const {
  const auto found = ends_.find(unwidened(index));
  if (found == ends_.end()) return false;
  const Id end = unwidened(found->second);
  return end == extent ||
         (natural_constant(end) >= 0 && natural_constant(end) <= natural_constant(extent));
}

}  // namespace onepass::detail::inline ir
