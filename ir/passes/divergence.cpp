#include "ir/passes/divergence.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {

// Starts with every value uniform, and iterates to a fixed point, since loops carry facts
// backwards.
Divergence::Divergence(const Function& function, ThreadScope scope)
    : function_(function),
      scope_(scope),
      regions_(function),
      facts_(function.size()),
      last_read_(function.size(), 0) {
  for (Id id = 0; id < function.size(); ++id) {
    if (function[id].op == Op::read) last_read_[function[id].operands[0]] = id;
    if (is_jump(function[id].op)) first_jump_ = std::min(first_jump_, id);
  }
  do {
    changed_ = false;
    for (Id id = 0; id < function.size(); ++id) visit(id);
  } while (changed_);
}

void Divergence::update(Id id, Facts facts) {
  changed_ |= facts != facts_[id];
  facts_[id] = facts;
}

void Divergence::visit(Id id) {
  const Instruction& instruction = function_[id];
  const auto [first, second, third, d, e] = instruction.operands;
  const bool across_block = scope_ == ThreadScope::block;
  switch (instruction.op) {
    case Op::index:
    case Op::thread_index:
      if (across_block) return update(id, {Variation::varying});
      if (instruction.immediate == 0)
        return update(id, {Variation::consecutive, Level::element, true});
      return update(id, {Variation::uniform, Level::row});
    case Op::lane: return update(id, {Variation::consecutive});
    case Op::exchange:
      return update(id, {is_uniform(first) ? Variation::uniform : Variation::varying});
    case Op::first_lane:
    case Op::block_reduce: return;
    case Op::warp:
    case Op::ballot:
    case Op::warp_reduce:
      return update(id, {across_block ? Variation::varying : Variation::uniform});
    case Op::shuffle: {
      // A lane may keep its own value, unless `expand_collectives` has left out the third operand.
      const bool is_broadcast =
          scope_ == ThreadScope::lanes && is_uniform(second) && third == no_id;
      return update(id,
                    {is_broadcast || is_uniform(first) ? Variation::uniform : Variation::varying});
    }
    case Op::block_scan:
    case Op::local: return update(id, {Variation::varying});
    case Op::load: return update(id, of_load(id));
    case Op::variable:
      // A variable that an assignment has made varying must stay so, whatever its initial value.
      if (variation(id) == Variation::varying) return;
      return update(
          id, {variation(first) < Variation::strided ? variation(first) : Variation::varying});
    case Op::read: return update(id, {variation(first)});
    case Op::assign:
      update(id, {.is_partial = is_skipped_by_readers(id)});
      if (is_partial(id) || variation(second) != variation(first))
        update(first, {Variation::varying});
      return;
    case Op::if_: return update(id, {.is_partial = is_partial(id) || !is_uniform(first)});
    case Op::leave:
    case Op::return_:
      if (!diverges_between(id, first)) return;
      update(id, {.is_partial = true});
      if (first != no_id) return update(first, {.is_partial = true});
      returns_partly_ = true;
      return;
    default:
      if (has(instruction.op, trait::atomic)) return update(id, {Variation::varying});
      if (!has(instruction.op, trait::stateful)) update(id, of_arithmetic(id));
  }
}

Divergence::Facts Divergence::of_load(Id id) const {
  const Instruction& load = function_[id];
  const Instruction& memory = function_[load.operands[0]];
  // Lanes that read at different times may see an atomic's work or not.
  if (scope_ == ThreadScope::warp && memory.op == Op::buffer && !memory.has_flag(flag::read_only))
    return {Variation::varying};
  Level outermost = Level::launch;
  for (const Id operand : load.inputs()) {
    if (!is_uniform(operand)) return {Variation::varying};
    outermost = std::max(outermost, level(operand));
  }
  const bool always_runs = regions_.parent[id] == no_id && id < first_jump_;
  const bool can_move = always_runs && memory.has_flag(flag::read_only);
  return {Variation::uniform, can_move ? outermost : Level::element};
}

bool Divergence::ends_segments(Id id) const {
  const Instruction& instruction = function_[id];
  if (info(instruction.op).typing != Typing::comparison) return false;
  const auto [a, b, c, d, e] = instruction.operands;
  return (follows_index(a) && level(b) <= Level::row) ||
         (follows_index(b) && level(a) <= Level::row);
}

bool Divergence::is_checked_per_segment(Id id) const {
  const Instruction& instruction = function_[id];
  if (!instruction.has_flag(flag::unlikely)) return false;
  const Id condition = instruction.operands[instruction.op == Op::load ? 2 : 0];
  return condition != no_id && level(condition) <= Level::segment && level(id) == Level::element;
}

Divergence::Facts Divergence::of_arithmetic(Id id) const {
  if (ends_segments(id)) return {Variation::uniform, Level::segment};
  const Instruction& instruction = function_[id];
  const std::span<const Id> in = instruction.inputs();
  if (std::ranges::all_of(in, [&](Id operand) { return is_uniform(operand); })) {
    Level outermost = Level::launch;
    for (const Id operand : in) outermost = std::max(outermost, level(operand));
    return {Variation::uniform, outermost};
  }
  const Variation linear = of_linear(instruction);
  const bool follows = linear == Variation::consecutive && size_of(instruction.type) >= 4 &&
                       std::ranges::all_of(in, [&](Id operand) {
                         return follows_index(operand) || level(operand) <= Level::row;
                       });
  return {linear, Level::element, follows};
}

/// The variation of integer arithmetic. Wrapping arithmetic keeps a constant stride between lanes.
/// Widening keeps it only if no lane has wrapped, which holds for the index within a segment.
Variation Divergence::of_linear(const Instruction& instruction) const {
  const std::span<const Id> in = instruction.inputs();
  const bool is_linear = is_integral(instruction.type) && instruction.type != DType::bool_ &&
                         std::ranges::none_of(in, [&](Id operand) {
                           return variation(operand) == Variation::varying;
                         });
  if (!is_linear) return Variation::varying;
  switch (instruction.op) {
    case Op::add:
      if (is_uniform(in[0])) return variation(in[1]);
      [[fallthrough]];
    case Op::subtract: return is_uniform(in[1]) ? variation(in[0]) : Variation::strided;
    case Op::multiply:
      return is_uniform(in[0]) || is_uniform(in[1]) ? Variation::strided : Variation::varying;
    case Op::cast:
      return follows_index(in[0]) || size_of(instruction.type) <= size_of(function_[in[0]].type)
                 ? variation(in[0])
                 : Variation::varying;
    default: return Variation::varying;
  }
}

bool Divergence::diverges_at_a_barrier() const {
  for (Id id = 0; id < function_.size(); ++id) {
    const Op op = function_[id].op;
    if (op == Op::reconverge || (op == Op::barrier && diverges_between(id, no_id))) return true;
  }
  return false;
}

bool Divergence::diverges_between(Id inner, Id outer) const {
  for (Id region = regions_.parent[inner]; region != outer; region = regions_.parent[region]) {
    if (diverges(region)) return true;
  }
  return false;
}

/// Whether threads that skip the assignment may later read the variable. Threads that have left a
/// loop do not count if the variable is never read after the loop. This keeps a loop's counter
/// uniform, and its state free of blends.
bool Divergence::is_skipped_by_readers(Id assignment) const {
  const Id variable = function_[assignment].operands[0];
  bool some_have_left = false;
  for (Id region = regions_.parent[assignment]; region != regions_.parent[variable];
       region = regions_.parent[region]) {
    const Op op = function_[region].op;
    if (op == Op::loop && some_have_left) return true;
    if (!diverges(region)) continue;
    if (op == Op::if_ || last_read_[variable] > regions_.end[region]) return true;
    some_have_left = true;
  }
  return false;
}

}  // namespace onepass::detail::inline ir
