// The operators of formulas, with the meanings that they have in Python.
#pragma once

#include <onepass/detail/op.hpp>
#include <onepass/detail/trace.hpp>
#include <span>

#include "data/formula/term.hpp"

namespace onepass::detail::inline data::formula {

/// Applies any elementwise op to numbers. Constants give a constant.
Term compute(Op op, std::span<const Term> operands);
inline Term compute(Op op, std::initializer_list<Term> operands) {
  return compute(op, std::span(operands));
}

/// Applies an operator other than a comparison.
Term operate(Op op, std::span<const Term> operands);

Term power(const Term& base, const Term& exponent);

/// Compares numbers, texts or times.
Term compare(Op op, const Term& a, const Term& b);

/// `where` with texts or strings to choose between. Nothing for other operands.
std::optional<Term> choose_text(Op op, std::span<const Term> operands);

/// `item in list`.
Term is_member(const Term& item, const Term& list);

/// Whether `test` holds for each row. It is called once for each distinct text, and the rows stay
/// lazy.
Array<> test_texts(const Text& column, FunctionRef<bool(const std::string&)> test);

}  // namespace onepass::detail::inline data::formula
