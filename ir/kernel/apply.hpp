// From an operation as the user wrote it to primitive instructions: the operands are converted as
// the typing rules say, and composite ops are spelled out. Traces and array graphs both come here.
#pragma once

#include <span>

#include "ir/kernel/builder.hpp"

namespace onepass::detail::inline ir {

/// `inferred` selects the typing rules of `Array<>`.
Value apply(Op op, std::span<const Value> operands, bool inferred = false);

inline Value apply(Op op, std::initializer_list<Value> operands) {
  return apply(op, std::span(operands));
}

}  // namespace onepass::detail::inline ir
