// Where in a fusion group a term needs each of its operands.
#pragma once

#include "ir/planner/nesting.hpp"

namespace onepass::detail::inline ir {

/// The terms that the group needs to compute this one. The group gains the loops of a fold, or the
/// edges of a piecewise term, of which only the pieces that are read have a term.
std::vector<DraftTerm> operand_terms(const Graph& graph, const Nesting& nesting, DraftGroup& group,
                                     DraftTerm& term);

}  // namespace onepass::detail::inline ir
