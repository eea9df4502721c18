// The calls that append to a function's IR while it is traced.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <onepass/detail/export.hpp>
#include <onepass/detail/function_ref.hpp>
#include <onepass/detail/op.hpp>
#include <onepass/detail/scalar.hpp>

namespace onepass::detail::inline frontend {

/// A variable or a memory, and the trace that it belongs to.
struct Traced {
  std::uint32_t trace = 0;
  std::uint32_t id = 0;
};

/// A variable, or a plain number if `variable` belongs to no trace.
struct TracedOperand {
  Traced variable{};
  bool is_temporary = false;
  Scalar scalar{};

  [[nodiscard]] bool is_plain() const { return variable.trace == 0; }
};

ONEPASS_API Traced trace_declare(DType type, const TracedOperand& value);
ONEPASS_API void trace_assign(Traced variable, const TracedOperand& value);
ONEPASS_API Traced trace_apply(Op op, std::initializer_list<TracedOperand> operands);
ONEPASS_API Traced trace_bit_cast(DType type, const TracedOperand& value);

}  // namespace onepass::detail::inline frontend
