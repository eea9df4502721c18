#include <algorithm>
#include <map>

#include "ir/builder.hpp"
#include "ir/passes.hpp"

namespace onepass::detail {
namespace {

/// A value of one pass, and the value of the pass before that equals it.
struct Repeat {
  Id value;
  Id earlier;
};

std::vector<Repeat> find_repeats(const Function& function, const Regions& regions, Id loop) {
  std::vector<Id> every_pass;
  // By variable: what the next pass will read, if every pass assigns it exactly once.
  std::map<Id, Id> next;
  for (Id id = loop + 1; id < regions.end[loop]; ++id) {
    const auto [variable, value, c, d, e] = function[id].operands;
    const bool is_unconditional = regions.parent[id] == loop;
    if (is_unconditional) every_pass.push_back(id);
    if (function[id].op != Op::assign || variable > loop) continue;
    const bool is_first = !next.contains(variable);
    next[variable] = is_first && is_unconditional ? value : no_id;
  }

  // With values numbered, a read that is left comes before the assignment.
  const auto advance = [&](Id& operand) {
    const auto found = next.find(function[operand].operands[0]);
    if (operand < loop || function[operand].op != Op::read || found == next.end()) return false;
    operand = found->second;
    return operand != no_id;
  };
  std::vector<Repeat> repeats;
  for (const Id id : every_pass) {
    Instruction wanted = function[id];
    // Anything cheaper is not worth a register.
    if (wanted.op != Op::multiply && !has(wanted.op, trait::costly)) continue;
    if (!std::ranges::all_of(wanted.inputs(), advance)) continue;
    if (has(wanted.op, trait::commutative)) std::ranges::sort(wanted.inputs());
    const auto earlier =
        std::ranges::find(every_pass, wanted, [&](Id other) { return function[other]; });
    if (earlier != every_pass.end()) repeats.push_back({id, *earlier});
  }
  return repeats;
}

}  // namespace

Function carry_values(const Function& function) {
  const Regions regions(function);
  Builder builder;
  std::vector<Value> copies(function.size());
  std::vector<std::vector<Repeat>> repeats(function.size());
  std::map<Id, Value> carriers;
  const auto read = [&](Value variable) {
    return builder.add(Op::read, variable.type(), {variable});
  };

  for (Id id = 0; id < function.size(); ++id) {
    Instruction instruction = function[id];
    if (instruction.op == Op::loop) repeats[id] = find_repeats(function, regions, id);
    for (const Repeat& repeat : repeats[id]) {
      Instruction first = function[repeat.value];
      for (Id& operand : first.inputs()) operand = read(copies[function[operand].operands[0]]).id;
      carriers[repeat.value] = builder.add(Op::variable, first.type, {builder.add(first)});
    }
    if (instruction.op == Op::end) {
      for (const Repeat& repeat : repeats[regions.parent[id]]) {
        builder.statement(Op::assign, {carriers[repeat.value], copies[repeat.earlier]});
      }
    }
    for (Id& operand : instruction.inputs()) operand = copies[operand].id;
    copies[id] = carriers.contains(id) ? read(carriers[id]) : builder.add(instruction);
  }
  return builder.finish();
}

}  // namespace onepass::detail
