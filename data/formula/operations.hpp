// The operators of formulas, with the meanings that they have in Python.
#pragma once

#include <onepass/detail/op.hpp>
#include <onepass/detail/trace.hpp>
#include <span>

#include "data/formula/term.hpp"

namespace onepass::detail::inline data::formula {

/// Any op of the table, on numbers. Constants give a constant.
Term compute(Op op, std::span<const Term> operands);
inline Term compute(Op op, std::initializer_list<Term> operands) {
  return compute(op, std::span(operands));
}

/// An operator that is no comparison.
Term operate(Op op, std::span<const Term> operands);

Term power(const Term& base, const Term& exponent);

/// Of numbers, texts or times.
Term compare(Op op, const Term& a, const Term& b);

/// `item in list`.
Term is_member(const Term& item, const Term& list);

/// Times or a date's string, as integers.
Term nanoseconds_of(const Term& term);
/// In nanoseconds, with NaN where a time is missing.
Term time_between(const Term& later, const Term& earlier);

/// Tests each distinct text once, and does not wait for the rows.
Array<> test_texts(const Text& column, FunctionRef<bool(const std::string&)> test);

}  // namespace onepass::detail::inline data::formula
