// What atomics compute, and replicas: private copies of a buffer that only gathers atomics.
#pragma once

#include <vector>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

/// Whether several of the atomic give the same in any order, and so may be combined beforehand.
constexpr bool commutes(Op atomic) {
  return atomic != Op::atomic_exchange && atomic != Op::atomic_cas;
}

/// The element's new value. `desired` is for `atomic_cas`, whose `value` is the one expected.
Bits after_atomic(Op atomic, DType type, Bits old, Bits value, Bits desired);

/// The operand with which an atomic that commutes changes nothing.
Bits neutral_operand(Op atomic, DType type);

/// A `replica` stands for the first `length` elements of a buffer, in memory that fewer threads
/// share. Its cells start neutral. When those threads are done, the cells that have changed are
/// applied to the buffer, which may therefore be shorter.
struct Replica {
  Id id;
  /// The buffer's argument slot.
  std::uint64_t slot;
  /// The one atomic that reaches it.
  Op atomic;
  /// The type and number of its cells. A complex element is two.
  DType type;
  std::int64_t cells;

  [[nodiscard]] std::int64_t bytes() const { return cells * size_of(type); }
  /// These two work on the host.
  void clear(void* copy) const;
  void apply(const void* copy, void* buffer) const;
};

std::vector<Replica> find_replicas(const Function& function);

}  // namespace onepass::detail::inline ir
