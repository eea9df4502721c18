// Times and durations in formulas. Between themselves they follow the rules of `Array<>`.
#pragma once

#include <onepass/detail/op.hpp>
#include <span>

#include "data/formula/term.hpp"

namespace onepass::detail::inline data::formula {

inline bool is_temporal(const Term& term) {
  return term.as<Times>() != nullptr || term.as<Durations>() != nullptr;
}

/// Times, durations, or the time that a string gives.
Array<> tagged_array_of(const Term& term);

/// The same as plain integers. A string gives a constant.
Term nanoseconds_of(const Term& term);

/// The result of an op on times or durations. Nothing if the operands count as numbers.
std::optional<Term> on_times(Op op, std::span<const Term> operands);

}  // namespace onepass::detail::inline data::formula
