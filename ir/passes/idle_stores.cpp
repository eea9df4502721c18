#include <algorithm>
#include <map>
#include <utility>

#include "ir/passes/passes.hpp"

namespace onepass::detail::inline ir {

Function remove_idle_stores(const Function& function, const std::set<Id>& memories) {
  const auto puts_back = [&](const Instruction& store) {
    const auto [memory, index, value, d, e] = store.operands;
    return store.op == Op::store && memories.contains(memory) && function[value].op == Op::load &&
           function[value].operands[0] == memory && function[value].operands[1] == index;
  };

  // Where an element may change: at a write to its memory, or where other threads' writes arrive.
  // A store that puts a value back changes nothing unless one of these comes before it.
  std::map<Id, std::vector<Id>> writes;
  std::vector<Id> meetings;
  for (Id id = 0; id < function.size(); ++id) {
    const Op op = function[id].op;
    if (op == Op::store || op == Op::update) {
      if (!puts_back(function[id])) writes[function[id].operands[0]].push_back(id);
    } else if (has(op, trait::effect) && op != Op::assume && op != Op::return_) {
      meetings.push_back(id);
    }
  }

  const Regions regions(function);
  const auto is_idle = [&](Id store) {
    const auto [memory, index, load, d, e] = function[store].operands;
    Id last = store;
    for (Id region = regions.parent[store]; region != no_id && region > load;
         region = regions.parent[region]) {
      if (function[region].op == Op::loop) last = regions.end[region];
    }
    return std::ranges::none_of(
        std::array{&writes[memory], &meetings}, [&, first = load](auto* ids) {
          return std::ranges::upper_bound(*ids, first) != std::ranges::upper_bound(*ids, last);
        });
  };

  std::set<Id> idle;
  for (Id id = 0; id < function.size(); ++id) {
    if (puts_back(function[id])) idle.insert(id);
  }
  // A store that is not idle is a write, so others may have to stay too.
  for (std::size_t count = 0; std::exchange(count, idle.size()) != idle.size();) {
    std::erase_if(idle, [&](Id store) {
      if (is_idle(store)) return false;
      std::vector<Id>& ids = writes[function[store].operands[0]];
      ids.insert(std::ranges::upper_bound(ids, store), store);
      return true;
    });
  }

  Function result = function;
  for (const Id store : idle) result.code[store] = no_operation;
  return remove_dead_code(result);
}

}  // namespace onepass::detail::inline ir
