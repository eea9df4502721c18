// Builds the expressions of traced code, with their types.
#pragma once

#include "program.hpp"

namespace onepass::fuzz::terms {

inline Term constant(std::int64_t value) { return {.value = static_cast<Exact>(value)}; }
inline Term plain(Typed number) {
  return {.kind = Term::Kind::plain, .type = number.type, .value = number.value};
}
inline Term cast(DType type, Term x) { return {Term::Kind::cast, type, {std::move(x)}}; }

/// Operands that the op does not take become integers.
Term apply(Op op, std::vector<Term> operands);

}  // namespace onepass::fuzz::terms
