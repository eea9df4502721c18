#include "ir/passes/updates.hpp"

#include <onepass/detail/signature.hpp>

#include "ir/kernel/apply.hpp"
#include "ir/kernel/atomics.hpp"

namespace onepass::detail::inline ir {
namespace {

/// The operator of an `update`.
Op operator_of(const Instruction& update) { return static_cast<Op>(update.immediate); }

/// The atomic that does an `update`. Only a loop of `atomic_cas` can round a sum to an integer, a
/// bool or a half.
Op atomic_for(const Function& function, const Instruction& update) {
  const DType operand = function[update.operands[2]].type;
  const Op op = operator_of(update);
  const bool is_bitwise = info(op).typing == Typing::bitwise;
  if (is_half(update.type)) return Op::atomic_cas;
  if (update.type == DType::bool_ ? !is_bitwise || operand != DType::bool_
                                  : is_integral(update.type) && !is_integral(operand))
    return Op::atomic_cas;
  if (!is_bitwise) return Op::atomic_add;
  return op == Op::bit_and ? Op::atomic_and : op == Op::bit_or ? Op::atomic_or : Op::atomic_xor;
}

std::vector<bool> find_used(const Function& function) {
  std::vector<bool> is_used(function.size());
  for (const Instruction& instruction : function.code) {
    for (const Id operand : instruction.inputs()) is_used[operand] = true;
  }
  return is_used;
}

class UpdateLowering {
 public:
  UpdateLowering(const Function& source, const UpdateChoices& choices)
      : source_(source), choices_(choices), is_used_(find_used(source)), copies_(source.size()) {}

  Function run() {
    for (Id id = 0; id < source_.size(); ++id) {
      if (source_[id].op == Op::assume) continue;
      copies_[id] = source_[id].op == Op::update ? lower_update(id) : copy(id);
      if (const auto length = choices_.replicas.find(id); length != choices_.replicas.end())
        copies_[id] = builder_.add(Op::replica, source_[id].type, {copies_[id]}, length->second);
    }
    return builder_.finish();
  }

 private:
  Value copy(Id id) {
    Instruction instruction = source_[id];
    for (Id& operand : instruction.inputs()) operand = copies_[operand].id;
    if (has(instruction.op, trait::atomic) && !is_used_[id])
      instruction.flags |= flag::result_unused;
    return builder_.add(instruction);
  }

  /// What the element becomes.
  Value updated(const Instruction& update, Value old) {
    builder_.set_float_mode(update.float_mode());
    const Value result =
        apply(operator_of(update), {old, copies_[update.operands[2]]}).to(update.type);
    builder_.set_float_mode({});
    return result;
  }

  /// Gives the element's old value.
  Value lower_update(Id id) {
    const Instruction& update = source_[id];
    const Value memory = copies_[update.operands[0]];
    const Value index = copies_[update.operands[1]];
    if (!choices_.contended.contains(update.operands[0])) {
      const Value old = builder_.add(Op::load, update.type, {memory, index});
      builder_.statement(Op::store, {memory, index, updated(update, old)});
      return old;
    }
    const Op op = atomic_for(source_, update);
    if (op == Op::atomic_cas) return exchange_until_done(update);

    const DType type = part_of(update.type);
    const auto on_part = [&](Value operand, std::uint64_t part) {
      if (operator_of(update) == Op::subtract) operand = -operand.to(promoted(type));
      const std::uint16_t flags = flag::implicit | (is_used_[id] ? 0 : flag::result_unused);
      return builder_.add(
          {op, type, flags, {memory.id, index.id, operand.to(type).id, no_id, no_id}, part});
    };
    const Value operand = copies_[update.operands[2]];
    if (!is_complex(update.type)) return on_part(operand, 0);
    const bool is_real = !is_complex(operand.type());
    const Value real = on_part(is_real ? operand : apply(Op::real, {operand}), 0);
    const Value unchanging = real.like(operator_of(update) == Op::subtract ? 0.0 : -0.0);
    return apply(Op::make_complex,
                 {real, on_part(is_real ? unchanging : apply(Op::imag, {operand}), 1)});
  }

  /// Guesses the element's value until the guess is right. A wrong one tells what it holds.
  Value exchange_until_done(const Instruction& update) {
    const Value guess = builder_.variable(builder_.constant(0).to(update.type));
    const Value loop = builder_.statement(Op::loop);
    const Value expected = builder_.read(guess);
    const Value seen =
        builder_.add({Op::atomic_cas,
                      update.type,
                      flag::implicit,
                      {copies_[update.operands[0]].id, copies_[update.operands[1]].id, expected.id,
                       updated(update, expected).id, no_id}});
    // The exchange goes by the bits: -0 is not 0, and a NaN is itself.
    const DType bits = is_half(update.type) ? DType::uint16 : update.type;
    builder_.when(apply(Op::equal, {seen.as(bits), expected.as(bits)}),
                  [&] { builder_.statement(Op::leave, {loop}); });
    builder_.assign(guess, seen);
    builder_.statement(Op::end);
    return builder_.read(guess);
  }

  const Function& source_;
  const UpdateChoices& choices_;
  const std::vector<bool> is_used_;
  Builder builder_;
  std::vector<Value> copies_;
};

}  // namespace

std::set<Id> find_accumulators(const Function& function) {
  const std::vector<bool> is_used = find_used(function);
  std::map<Id, Op> atomics;
  std::set<Id> others;
  for (Id id = 0; id < function.size(); ++id) {
    const Instruction& access = function[id];
    const Op op = access.op == Op::update ? atomic_for(function, access) : access.op;
    const Id memory = access.operands[0];
    if (!is_access(op) || function[memory].op != Op::buffer) continue;
    const bool accumulates = has(op, trait::atomic) && commutes(op) && !is_used[id];
    if (!accumulates || atomics.try_emplace(memory, op).first->second != op) others.insert(memory);
  }
  std::set<Id> accumulators;
  for (const auto& [memory, op] : atomics) {
    if (!others.contains(memory)) accumulators.insert(memory);
  }
  return accumulators;
}

Function lower_updates(const Function& function, const UpdateChoices& choices) {
  return UpdateLowering(function, choices).run();
}

}  // namespace onepass::detail::inline ir
