#include "ir/passes/passes.hpp"

namespace onepass::detail::inline ir {

std::vector<bool> find_live(const Function& function) {
  const Regions regions(function);

  // Besides its operands, a variable needs its assignments, and a region its exits and markers.
  std::vector<std::vector<Id>> dependents(function.size());
  std::vector<Id> work;
  for (Id id = 0; id < function.size(); ++id) {
    const Instruction& instruction = function[id];
    const Op op = instruction.op;
    if (op == Op::assign || op == Op::leave) dependents[instruction.operands[0]].push_back(id);
    if (op == Op::else_ || op == Op::end) dependents[regions.parent[id]].push_back(id);
    if (has(op, trait::effect)) work.push_back(id);
  }

  std::vector<bool> live(function.size(), false);
  while (!work.empty()) {
    const Id id = work.back();
    work.pop_back();
    if (id == no_id || live[id]) continue;
    live[id] = true;
    work.push_back(regions.parent[id]);
    work.insert(work.end(), function[id].inputs().begin(), function[id].inputs().end());
    work.insert(work.end(), dependents[id].begin(), dependents[id].end());
  }
  return live;
}

Function remove_dead_code(const Function& function) {
  const Regions regions(function);
  std::vector<bool> live = find_live(function);
  std::vector<bool> is_left(function.size(), false);
  for (const Instruction& instruction : function.code) {
    if (instruction.op == Op::leave) is_left[instruction.operands[0]] = true;
  }

  Function result;
  std::vector<Id> copies(function.size(), no_id);
  for (Id id = 0; id < function.size(); ++id) {
    if (function[id].op == Op::block && !is_left[id]) live[id] = live[regions.end[id]] = false;
    if (!live[id]) continue;
    copies[id] = result.size();
    for (Id& operand : result.code.emplace_back(function[id]).inputs()) operand = copies[operand];
  }
  return result;
}

}  // namespace onepass::detail::inline ir
