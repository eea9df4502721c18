#include "ir/kernel/atomics.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {
namespace {

template <class T>
T combined(Op atomic, T old, T value) {
  if (atomic == Op::atomic_min || atomic == Op::atomic_max) {
    const bool wins = atomic == Op::atomic_min ? value < old : old < value;
    return wins || __builtin_isnan(static_cast<double>(value)) ? value : old;
  }
  if constexpr (std::is_floating_point_v<T>) {
    return old + value;
  } else {
    const Bits a = to_bits(old);
    const Bits b = to_bits(value);
    return static_cast<T>(atomic == Op::atomic_add   ? a + b
                          : atomic == Op::atomic_and ? a & b
                          : atomic == Op::atomic_or  ? a | b
                                                     : a ^ b);
  }
}

/// Any byte but 0 is a true bool.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

}  // namespace

Bits after_atomic(Op atomic, DType type, Bits old, Bits value, Bits desired) {
  if (atomic == Op::atomic_exchange) return value;
  if (atomic == Op::atomic_cas) return old == value ? desired : old;
  return visit_arithmetic(type, [&]<class T>(T) {
    return to_bits(combined(atomic, from_bits<T>(old), from_bits<T>(value)));
  });
}

Bits neutral_operand(Op atomic, DType type) {
  return visit_arithmetic(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_floating_point_v<T>) {
      return to_bits(atomic == Op::atomic_min   ? Limits::infinity()
                     : atomic == Op::atomic_max ? -Limits::infinity()
                                                : -T{0});
    } else {
      return to_bits(atomic == Op::atomic_min ? Limits::max()
                     : atomic == Op::atomic_max
                         ? Limits::min()
                         : static_cast<T>(atomic == Op::atomic_and ? -1 : 0));
    }
  });
}

void Replica::clear(void* copy) const {
  visit_arithmetic(type, [&]<class T>(T) {
    std::fill_n(static_cast<T*>(copy), cells, from_bits<T>(neutral_operand(atomic, type)));
  });
}

void Replica::apply(const void* copy, void* buffer) const {
  const Bits neutral = neutral_operand(atomic, type);
  visit_arithmetic(type, [&]<class T>(T) {
    for (std::int64_t i = 0; i < cells; ++i) {
      const T value = static_cast<const T*>(copy)[i];
      if (to_bits(value) == neutral) continue;
      Stored<T>& element = static_cast<Stored<T>*>(buffer)[i];
      element = combined<T>(atomic, element, value);
    }
  });
}

std::vector<Replica> find_replicas(const Function& function) {
  std::vector<Replica> replicas;
  for (const Instruction& access : function.code) {
    const Id id = access.operands[0];
    if (!has(access.op, trait::atomic) || function[id].op != Op::replica ||
        std::ranges::count(replicas, id, &Replica::id) > 0)
      continue;
    const Instruction& replica = function[id];
    const auto length = static_cast<std::int64_t>(replica.immediate);
    replicas.push_back({id, function[replica.operands[0]].immediate, access.op, access.type,
                        is_complex(replica.type) ? 2 * length : length});
  }
  return replicas;
}

}  // namespace onepass::detail::inline ir
