// Numbers that are known from the text alone. They are worked out at once, and reach a kernel only
// as its arguments.
#pragma once

#include <onepass/detail/op.hpp>
#include <span>

#include "data/formula/term.hpp"

namespace onepass::detail::inline data::formula {

/// The value of a constant that is an integer or a bool.
std::optional<Whole> whole_of(const Term& term);
/// The value of a constant that is not complex.
std::optional<double> real_of(const Term& term);

/// The constant in the type that leaves `peer` as it is, if its kind and its size allow.
Scalar scalar_beside(const Term& constant, DType peer);

/// Integer arithmetic that never wraps. Gives nothing for other operands and operations.
std::optional<Whole> exactly(Op op, std::span<const Term> operands);

/// What a kernel would give.
Term fold_constants(Op op, std::span<const Scalar> operands);

}  // namespace onepass::detail::inline data::formula
