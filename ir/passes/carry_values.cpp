#include <algorithm>
#include <map>

#include "ir/kernel/builder.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline ir {
namespace {

/// A value to compute one iteration early. `value` depends only on the variables at the start of an
/// iteration, and `ahead` is the same instruction on their values at the end.
struct Advance {
  Id loop;
  Id value;
  Instruction ahead;
};

class Finder {
 public:
  explicit Finder(const Function& function)
      : function_(function), regions_(function), uses_(function.size(), 0) {
    for (const Instruction& instruction : function.code) {
      if (instruction.op == Op::assign) {
        ++uses_[instruction.operands[1]];
      } else {
        for (const Id operand : instruction.inputs()) ++uses_[operand];
      }
    }
  }

  void search(Id loop, std::vector<Advance>& found) const {
    std::vector<Id> every_iteration;
    // By variable: what the next iteration will read, if every iteration assigns it exactly once.
    std::map<Id, Id> next;
    for (Id id = loop + 1; id < regions_.end[loop]; ++id) {
      const auto [variable, value, c, d, e] = function_[id].operands;
      const bool is_unconditional = regions_.parent[id] == loop;
      if (is_unconditional) every_iteration.push_back(id);
      if (function_[id].op != Op::assign || variable > loop) continue;
      const bool is_first = !next.contains(variable);
      next[variable] = is_first && is_unconditional ? value : no_id;
    }

    // Value numbering has forwarded the reads after an assignment, so any that remain come before
    // it.
    const auto advance = [&](Id& operand) {
      const auto entry = next.find(function_[operand].operands[0]);
      if (operand < loop || function_[operand].op != Op::read || entry == next.end()) return false;
      operand = entry->second;
      return operand != no_id;
    };
    for (const Id id : every_iteration) {
      Instruction ahead = function_[id];
      if (has(ahead.op, trait::stateful) || ahead.inputs().empty() ||
          !std::ranges::all_of(ahead.inputs(), advance))
        continue;
      if (has(ahead.op, trait::commutative)) std::ranges::sort(ahead.inputs());
      // Anything cheaper is not worth a register.
      const bool saves_work =
          (ahead.op == Op::multiply || has(ahead.op, trait::costly)) &&
          std::ranges::any_of(every_iteration, [&](Id other) { return function_[other] == ahead; });
      if (saves_work || saves_a_register(function_[id])) found.push_back({loop, id, ahead});
    }
  }

 private:
  /// Whether the instruction is the only use of two or more variables, which one variable can then
  /// replace.
  [[nodiscard]] bool saves_a_register(const Instruction& instruction) const {
    const auto is_only_use = [&](Id read) {
      return uses_[read] == 1 && uses_[function_[read].operands[0]] == 1;
    };
    return instruction.inputs().size() > 1 &&
           std::ranges::all_of(instruction.inputs(), is_only_use);
  }

  const Function& function_;
  Regions regions_;
  /// By instruction: the number of its uses. Assigning a variable does not count as using it.
  std::vector<int> uses_;
};

}  // namespace

Function carry_values(const Function& function) {
  const Finder finder(function);
  std::vector<Advance> advances;
  for (Id id = 0; id < function.size(); ++id) {
    if (function[id].op == Op::loop) finder.search(id, advances);
  }

  Builder builder;
  std::vector<Value> copies(function.size());
  std::map<Id, Value> carriers;
  const auto read = [&](Value variable) {
    return builder.add(Op::read, variable.type(), {variable});
  };
  const auto copy = [&](Instruction instruction) {
    for (Id& operand : instruction.inputs()) operand = copies[operand].id;
    return builder.add(instruction);
  };
  for (Id id = 0; id < function.size(); ++id) {
    for (const Advance& advance : advances) {
      if (advance.loop != id) continue;
      Instruction first = function[advance.value];
      for (Id& operand : first.inputs()) operand = read(copies[function[operand].operands[0]]).id;
      carriers[advance.value] = builder.add(Op::variable, first.type, {builder.add(first)});
    }
    copies[id] = carriers.contains(id) ? read(carriers[id]) : copy(function[id]);
    // Compute the next iteration's value as early as possible, so that its operands die soon. Every
    // iteration computes the values involved, and so reaches this place.
    for (const Advance& advance : advances) {
      if (id != std::max(advance.value, std::ranges::max(advance.ahead.inputs()))) continue;
      builder.statement(Op::assign, {carriers[advance.value], copy(advance.ahead)});
    }
  }
  return builder.finish();
}

}  // namespace onepass::detail::inline ir
