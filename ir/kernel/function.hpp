// The kernel IR: what one thread does, as a flat list of instructions with structured control flow.
#pragma once

#include <array>
#include <cstdint>
#include <onepass/options.hpp>
#include <span>
#include <string>
#include <vector>

#include "ir/core/hash.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline ir {

/// An instruction's position, which also names its value.
using Id = std::uint32_t;
inline constexpr Id no_id = ~Id{0};

namespace flag {
/// Arithmetic that may be contracted, reassociated or approximated.
inline constexpr std::uint16_t fast_math = 1U << 0;
/// A buffer that the launch does not write, unless the runtime says that it is reused in place.
inline constexpr std::uint16_t read_only = 1U << 1;
/// A buffer that the launch fills in order and does not read, so its stores may bypass the caches.
inline constexpr std::uint16_t write_only = 1U << 2;
/// A buffer that no other host thread sees, so its atomics need no lock.
inline constexpr std::uint16_t unshared = 1U << 3;
/// An `if` that is taken, or a load whose guard is false, only on the way to an error.
inline constexpr std::uint16_t unlikely = 1U << 4;
/// A buffer to prefetch far ahead. It is read in order, but among so many other accesses that the
/// hardware prefetcher would miss it.
inline constexpr std::uint16_t prefetch_far = 1U << 5;
/// A buffer to prefetch a short way ahead, because it is read in order at many places at once.
inline constexpr std::uint16_t prefetch_near = 1U << 6;
/// Added to a prefetch flag if the buffer is read in long, steady streams. Some processors are then
/// faster without prefetch instructions.
inline constexpr std::uint16_t steady = 1U << 7;
/// A transposed buffer: its neighbouring elements are read by neighbouring rows of the launch.
inline constexpr std::uint16_t transposed = 1U << 8;
/// An atomic whose old value nothing uses, so that it may be combined with others.
inline constexpr std::uint16_t result_unused = 1U << 9;
/// An atomic that was written as `+=` or the like. Another thread's read of its element is a race.
/// Also a fence or a shared array that a pass has added.
inline constexpr std::uint16_t implicit = 1U << 10;
/// A buffer of `int32` through which GPU blocks signal each other. A thread that loads a stored
/// value also sees all that the storing thread wrote before it.
inline constexpr std::uint16_t synchronises = 1U << 11;
/// Arithmetic that takes subnormal operands and results for zero.
inline constexpr std::uint16_t flush_denormals = 1U << 12;
/// A shared or local array that holds another field of the same structs as the one before it.
inline constexpr std::uint16_t further_field = 1U << 13;
}  // namespace flag

constexpr bool is_memory(Op op) {
  return op == Op::buffer || op == Op::scratch || op == Op::shared || op == Op::local ||
         op == Op::replica || op == Op::table;
}

/// Whether the op's first two operands are a memory and an index into it.
constexpr bool is_access(Op op) {
  return op == Op::load || op == Op::store || has(op, trait::atomic);
}

/// Whether the instructions after it in its region never run.
constexpr bool is_jump(Op op) { return op == Op::leave || op == Op::return_ || op == Op::fail; }

/// A rough count of cycles.
constexpr std::int64_t cost_of(Op op) {
  return has(op, trait::library) ? 24 : has(op, trait::costly) ? 6 : 1;
}

struct Instruction {
  Op op;
  DType type = DType::bool_;
  std::uint16_t flags = 0;
  std::array<Id, 5> operands{no_id, no_id, no_id, no_id, no_id};
  /// A constant's bits, an argument's slot, an axis, a length, a site or a part.
  std::uint64_t immediate = 0;

  [[nodiscard]] std::span<const Id> inputs() const { return {operands.data(), input_count()}; }
  [[nodiscard]] std::span<Id> inputs() { return {operands.data(), input_count()}; }
  [[nodiscard]] bool has_flag(std::uint16_t flag) const { return (flags & flag) != 0; }

  [[nodiscard]] FloatMode float_mode() const {
    return {has_flag(flag::fast_math), has_flag(flag::flush_denormals)};
  }

  bool operator==(const Instruction&) const = default;

 private:
  [[nodiscard]] std::size_t input_count() const {
    std::size_t count = 0;
    while (count < operands.size() && operands[count] != no_id) ++count;
    return count;
  }
};

/// Takes the place of an instruction that is removed, so that the others keep their numbers.
inline constexpr Instruction no_operation{.op = Op::constant};

struct Function {
  std::vector<Instruction> code;

  const Instruction& operator[](Id id) const { return code[id]; }
  [[nodiscard]] Id size() const { return static_cast<Id>(code.size()); }
  [[nodiscard]] bool contains(Op op) const;
  [[nodiscard]] Hash hash() const;
  /// How many argument slots the function reads.
  [[nodiscard]] std::size_t slot_count() const;
  /// A rough count of the cycles that one thread takes.
  [[nodiscard]] std::int64_t cost() const;
};

/// Whether the instruction computes with floating-point numbers, and does not just move their bits.
/// Its operands are in the function.
bool computes_with_floats(const Function& function, const Instruction& instruction);

/// The bytes of a `table`, eight to a word.
std::vector<std::uint64_t> words_of_table(const Function& function, const Instruction& table);

/// How a function's regions nest. A region is named by its opener; `no_id` is the function itself.
struct Regions {
  explicit Regions(const Function& function);

  /// For each instruction, the region around it. `else` and `end` count as inside their region.
  std::vector<Id> parent;
  /// For each opener, its `end`.
  std::vector<Id> end;
  /// For each `if`, its `else`, or `no_id`.
  std::vector<Id> otherwise;
};

/// Throws an internal error that shows the function if it is malformed.
void verify(const Function& function);

std::string to_string(const Function& function);

}  // namespace onepass::detail::inline ir
