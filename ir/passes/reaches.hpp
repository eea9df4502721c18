// Which elements the updates and atomics of a kernel can reach in one launch. The launch's sizes
// and arguments are known, so a subscript is an affine form of the thread's position, of the trips
// that loops have made, and of values that are not understood, such as those loaded from memory.
#pragma once

#include <span>
#include <vector>

#include "ir/kernel/grid.hpp"
#include "ir/passes/affine.hpp"

namespace onepass::detail::inline ir {

/// The first atoms: three each for the index in the grid, the block, and the index in the block.
inline constexpr Atom index_atoms = 0;
inline constexpr Atom block_atoms = 3;
inline constexpr Atom thread_atoms = 6;
inline constexpr Atom position_atom_count = 9;

/// `whole = radix * high + low`, as for a quotient and its remainder.
struct Split {
  Affine whole;
  Int128 radix;
  Atom high;
  Atom low;
};

/// The elements that one instruction reaches.
struct Reach {
  Id instruction;
  /// One for each axis. Different subscripts never name the same element.
  std::vector<Affine> subscripts;
  /// The values that the atoms which matter can have at the instruction.
  std::map<Atom, Interval> ranges;
};

struct Reaches {
  std::vector<Reach> all;
  std::vector<Split> splits;
};

/// The `subscript`s that an offset is made of, by axis.
std::vector<Id> subscripts_of(const Function& function, Id offset);

/// Whether the op's element may have to be changed in one step.
constexpr bool is_update_or_atomic(Op op) { return op == Op::update || has(op, trait::atomic); }

class ReachFinder {
 public:
  /// The function is a traced kernel that has been through `number_values`, and must outlive this.
  explicit ReachFinder(const Function& function);

  /// The argument slots that `find` reads, besides those of the grid.
  [[nodiscard]] const std::vector<std::uint64_t>& slots() const { return slots_; }
  [[nodiscard]] const Regions& regions() const { return regions_; }

  [[nodiscard]] Reaches find(const Grid& grid, std::span<const std::uint64_t> arguments) const;

 private:
  class Walk;

  const Function& function_;
  Regions regions_;
  /// By instruction: whether a subscript or a guard depends on it, and a variable's assignments.
  std::vector<bool> matters_;
  std::vector<std::vector<Id>> assignments_;
  std::vector<std::uint64_t> slots_;
};

}  // namespace onepass::detail::inline ir
