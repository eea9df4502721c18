#include "ir/kernel/function.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace onepass::detail::inline ir {
namespace {

std::string immediate_text(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::constant:
      return visit_real(instruction.type, [&]<class T>(T) {
        using Shown = TypeOf<computed_type(dtype_of<T>)>;
        return fmt::format(" {}", Shown{from_bits<T>(instruction.immediate)});
      });
    case Op::parameter:
    case Op::buffer:
    case Op::scratch:
    case Op::index:
    case Op::thread_index:
    case Op::block_index:
    case Op::result: return fmt::format(" #{}", instruction.immediate);
    default: return instruction.immediate != 0 ? fmt::format(" #{}", instruction.immediate) : "";
  }
}

}  // namespace

bool Function::contains(Op op) const {
  return std::ranges::find(code, op, &Instruction::op) != code.end();
}

Hash Function::hash() const {
  Hash hash;
  hash.add(code);
  return hash;
}

std::size_t Function::slot_count() const {
  std::size_t count = 0;
  for (const Instruction& instruction : code) {
    const Op op = instruction.op;
    if (op == Op::parameter || op == Op::buffer || op == Op::scratch) {
      count = std::max<std::size_t>(count, instruction.immediate + 1);
    }
  }
  return count;
}

std::int64_t Function::cost() const {
  // A loop's trip count is unknown. Guessing high only brings in threads a little early.
  constexpr std::int64_t loop_cost = 4000;
  std::int64_t total = 0;
  for (const Instruction& instruction : code) {
    const Op op = instruction.op;
    if (op == Op::loop) total += loop_cost;
    if (!instruction.inputs().empty() && op != Op::word) total += cost_of(op);
  }
  return total;
}

bool computes_with_floats(const Function& function, const Instruction& instruction) {
  const Op op = instruction.op;
  if (has(op, trait::stateful) || instruction.inputs().empty()) return false;
  const bool takes_floats = !is_integral(function[instruction.operands[0]].type);
  if (op == Op::cast) return takes_floats;
  return takes_floats && info(op).typing < Typing::given && op != Op::where && op != Op::negate &&
         op != Op::copysign && op != Op::make_complex &&
         (op != Op::abs || is_complex(function[instruction.operands[0]].type));
}

std::vector<std::uint64_t> words_of_table(const Function& function, const Instruction& table) {
  std::vector<std::uint64_t> words;
  for (Id id = table.operands[0]; id != no_id; id = function[id].operands[0])
    words.push_back(function[id].immediate);
  std::ranges::reverse(words);
  return words;
}

Regions::Regions(const Function& function)
    : parent(function.size(), no_id),
      end(function.size(), no_id),
      otherwise(function.size(), no_id) {
  Id open = no_id;
  for (Id id = 0; id < function.size(); ++id) {
    parent[id] = open;
    if (has(function[id].op, trait::opens)) open = id;
    if (function[id].op == Op::else_) otherwise[open] = id;
    if (function[id].op == Op::end) {
      end[open] = id;
      open = parent[open];
    }
  }
}

std::string to_string(const Function& function) {
  std::string text;
  int depth = 1;
  for (Id id = 0; id < function.size(); ++id) {
    const Instruction& instruction = function[id];
    const Op op = instruction.op;
    const OpInfo& about = info(op);
    if (op == Op::end || op == Op::else_) --depth;
    text.append(2 * static_cast<std::size_t>(std::max(depth, 0)), ' ');
    if (op == Op::else_ || has(op, trait::opens)) ++depth;

    if (about.typing != Typing::none) {
      text += fmt::format("%{}: {} = ", id, name_of(instruction.type));
    } else if (op == Op::loop || op == Op::block) {
      text += fmt::format("%{}: ", id);
    }
    text += about.name.ends_with('_') ? about.spelling : about.name;
    for (const Id operand : instruction.inputs()) text += fmt::format(" %{}", operand);
    text += immediate_text(instruction);
    if (instruction.has_flag(flag::fast_math)) text += " fast_math";
    if (instruction.has_flag(flag::flush_denormals)) text += " flush_denormals";
    if (instruction.has_flag(flag::read_only)) text += " read_only";
    if (instruction.has_flag(flag::write_only)) text += " write_only";
    if (instruction.has_flag(flag::unshared)) text += " unshared";
    if (instruction.has_flag(flag::prefetch_far | flag::prefetch_near)) text += " prefetch";
    if (instruction.has_flag(flag::steady)) text += " steady";
    if (instruction.has_flag(flag::transposed)) text += " transposed";
    if (instruction.has_flag(flag::unlikely)) text += " unlikely";
    if (instruction.has_flag(flag::result_unused)) text += " result_unused";
    if (instruction.has_flag(flag::implicit)) text += " implicit";
    text += '\n';
  }
  return text;
}

}  // namespace onepass::detail::inline ir
