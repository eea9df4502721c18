#include "ir/passes/loop_counts.hpp"

#include "ir/core/arithmetic.hpp"

namespace onepass::detail::inline ir {

Id unwidened(const Function& function, Id id) {
  while (function[id].op == Op::cast && is_integral(function[id].type) &&
         widens(function[function[id].operands[0]].type, function[id].type)) {
    id = function[id].operands[0];
  }
  return id;
}

std::int64_t natural_constant(const Function& function, Id id) {
  const Instruction& value = function[unwidened(function, id)];
  if (value.op != Op::constant || !is_integral(value.type)) return -1;
  return from_bits<std::int64_t>(convert_bits(value.immediate, value.type, DType::int64));
}

bool is_at_most(const Function& function, Id bound, Id extent) {
  const std::int64_t number = natural_constant(function, bound);
  return unwidened(function, bound) == extent ||
         (number >= 0 && number <= natural_constant(function, extent));
}

// Looks for this pattern:
//
//   loop { count = read counter; if (not count < end) leave; ...; counter = count + 1 }
std::vector<CountedLoop> find_counted_loops(const Function& function) {
  std::vector<CountedLoop> loops;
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
                           next.op == Op::add && next.operands[0] == count &&
                           natural_constant(function, next.operands[1]) == 1;

    Id test = count + 1;
    while (!has(function[test].op, trait::stateful)) ++test;
    if (!counts_up || function[test].op != Op::if_ || function[test + 1].op != Op::leave) continue;
    const Instruction& stops = function[function[test].operands[0]];
    if (stops.op != Op::bit_xor || natural_constant(function, stops.operands[1]) != 1) continue;
    const Instruction& goes_on = function[stops.operands[0]];
    if (goes_on.op == Op::less && goes_on.operands[0] == count)
      loops.push_back({loop, count, function[counter].operands[0], goes_on.operands[1], test});
  }
  return loops;
}

LoopCounts::LoopCounts(const Function& function) : function_(function) {
  for (const CountedLoop& loop : find_counted_loops(function)) {
    if (natural_constant(function, loop.first) >= 0) ends_[loop.count] = loop.end;
  }
}

bool LoopCounts::is_within(Id index, Id extent) const {
  const auto found = ends_.find(unwidened(function_, index));
  return found != ends_.end() && is_at_most(function_, found->second, extent);
}

}  // namespace onepass::detail::inline ir
