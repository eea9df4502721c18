// PTX as written. Every string_view points into the parsed text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace onepass::cuda_sim::ptx {

struct Operand {
  std::string_view name;       // A register, variable or label; empty for a number or a list.
  std::uint64_t value = 0;     // The bits of a number, or the offset from `name`.
  bool negated = false;        // !%p
  std::vector<Operand> items;  // {a, b}, (a, b) or a|b
};

struct Variable {
  std::string_view space;
  std::string_view name;
  std::size_t size = 0;  // Zero for an array whose size is set at launch.
  std::size_t alignment = 1;
  int numbered = 0;  // %r<5> declares %r0 to %r4.
  std::vector<std::byte> initial;
};

struct Statement {
  enum class Kind { instruction, declaration, label, branch_targets, open_scope, close_scope };
  Kind kind = Kind::instruction;
  int line = 0;
  std::string_view name;  // The label, or the opcode with its modifiers.
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  std::uint32_t used_bytes = 0;  // Of a load that the compiler widened over padding, as a mask.
  Variable variable;
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  std::uint64_t max_threads = 0;  // If it has no launch bounds.
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::vector<Statement> body;
};

struct Module {
  int version = 0;  // 8.5 is 85.
  int target = 0;   // sm_90 is 90.
  std::vector<Variable> variables;
  std::vector<Function> functions;  // Only those with a body.
};

Module parse(std::string_view text);

}  // namespace onepass::cuda_sim::ptx
