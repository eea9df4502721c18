// Constants: numbers that are known from the formula's text alone. They are folded at once, and
// reach a kernel only as its arguments.
#pragma once

#include <onepass/detail/op.hpp>
#include <span>

#include "data/formula/term.hpp"

namespace onepass::detail::inline data::formula {

/// The value of a constant that is an integer or a bool.
std::optional<Whole> whole_of(const Term& term);
/// The value of a constant that is not complex.
std::optional<double> real_of(const Term& term);

/// The constant in a type that does not promote an array of type `peer`, if the constant's kind and
/// size allow.
Scalar scalar_beside(const Term& constant, DType peer);

/// Integer arithmetic that never wraps. Gives nothing for other operands and operations.
std::optional<Whole> exactly(Op op, std::span<const Term> operands);

/// Applies `op` to constants, with the result that a kernel would give.
Term fold_constants(Op op, std::span<const Scalar> operands);

}  // namespace onepass::detail::inline data::formula
