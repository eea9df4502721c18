// Seeded random kernels, as trees that can be traced or be run as plain C++.
#pragma once

#include <cstdint>
#include <vector>

namespace onepass::test {

inline constexpr int variable_count = 4;
/// The length of the input, of each thread's local array and of its row of the output.
inline constexpr int cell_count = 8;

struct Term {
  enum class Kind : std::uint8_t {
    // The same for all threads of a block:
    constant,
    block,
    // Not so:
    variable,
    thread,
    counter,
    // With one operand:
    local,
    guarded_input,
    // With two:
    add,
    subtract,
    multiply,
    bit_xor,
    divide,
    less,
    both,
    // With three:
    choose,
  };

  Kind kind;
  std::uint32_t number = 0;
  std::vector<Term> operands{};
};

struct Statement {
  enum class Kind : std::uint8_t {
    assign,
    swap,
    set_local,
    add_to_output,
    branch,
    counted_loop,
    while_loop,
    break_,
    continue_,
    return_,
    // Only where all threads of a block arrive together:
    rotate,
    block_branch,
    block_loop,
  };

  Kind kind;
  int variable = 0;
  int other = 0;
  Term term{};
  std::vector<Statement> body{};
  std::vector<Statement> otherwise{};
};

using Program = std::vector<Statement>;

/// With `cooperates`, threads also pass values round through shared memory.
Program random_program(unsigned seed, bool cooperates);

}  // namespace onepass::test
