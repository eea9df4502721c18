#include "instructions/decoder.hpp"

#include <algorithm>

#include "fault.hpp"

namespace onepass::cuda_sim {

Decoder::Decoder(const ptx::Statement& statement, Names& names, std::vector<Instruction>& code)
    : statement_(statement), names_(names), code_(code) {
  std::string_view rest = statement.name;
  opcode_ = rest.substr(0, rest.find('.'));
  for (rest.remove_prefix(opcode_.size()); !rest.empty();) {
    modifiers_.push_back(rest.substr(1, rest.find('.', 1) - 1));
    rest.remove_prefix(modifiers_.back().size() + 1);
  }
}

bool Decoder::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::string_view Decoder::take_any(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) {
    if (take(modifier)) return modifier;
  }
  return {};
}

Type Decoder::take_type() {
  static constexpr std::array<std::pair<std::string_view, int>, 16> types{{{"pred", 1},
                                                                           {"b8", 8},
                                                                           {"b16", 16},
                                                                           {"b32", 32},
                                                                           {"b64", 64},
                                                                           {"s8", 8},
                                                                           {"s16", 16},
                                                                           {"s32", 32},
                                                                           {"s64", 64},
                                                                           {"u8", 8},
                                                                           {"u16", 16},
                                                                           {"u32", 32},
                                                                           {"u64", 64},
                                                                           {"f16", 16},
                                                                           {"f32", 32},
                                                                           {"f64", 64}}};
  for (const std::string_view modifier : modifiers_) {
    for (const auto& [name, bits] : types) {
      // Only a conversion may name half precision.
      if (name == "f16" && opcode_ != "cvt") continue;
      if (modifier == name && take(name)) return {name[0], bits};
    }
  }
  refuse();
}

bool Decoder::has_real_type() const {
  return std::ranges::any_of(modifiers_, [](auto name) { return name == "f32" || name == "f64"; });
}

void Decoder::finish() const {
  if (!modifiers_.empty()) refuse();
}

void Decoder::refuse() const {
  fail(Status::invalid_ptx, "unknown instruction, modifier or operands in '{}'", statement_.name);
}

const ptx::Operand& Decoder::operand(std::size_t index) const {
  if (index >= operand_count()) refuse();
  return statement_.operands[index];
}

Row Decoder::row(const ptx::Operand& operand) {
  if (!operand.items.empty()) refuse();
  if (!operand.negated) return names_.row(operand);
  constexpr Row negation = rows::scratch + 2;
  compute({negation, names_.row(operand)}, [](bool p) { return !p; });
  return negation;
}

Instruction& Decoder::emit(Handler handler, std::initializer_list<Row> operands) {
  Instruction& instruction = code_.emplace_back();
  instruction.run = handler;
  instruction.line = statement_.line;
  std::ranges::copy(operands, instruction.operands.begin());
  if (statement_.guard) {
    instruction.guard = names_.row(*statement_.guard);
    instruction.guard_negated = statement_.guard->negated;
  }
  return instruction;
}

Instruction& Decoder::emit(Flow flow) {
  Instruction& instruction = emit(nullptr);
  instruction.flow = flow;
  return instruction;
}

void Decoder::emit_as_written(Handler handler, std::size_t sources) {
  if (operand_count() != sources + 1) refuse();
  decltype(Instruction::operands) operands{};
  for (std::size_t i = 0; i <= sources; ++i) operands[i] = row(i);
  emit(handler).operands = operands;
}

}  // namespace onepass::cuda_sim
