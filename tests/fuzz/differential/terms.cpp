#include "terms.hpp"

#include <onepass/detail/signature.hpp>

#include "plain_signs.hpp"

namespace onepass::fuzz::terms {

Term apply(Op op, std::vector<Term> operands) {
  std::vector<DType> types;
  std::vector<Number> in;
  for (const Term& operand : operands) {
    types.push_back(operand.type);
    in.push_back({{operand.type}});
  }
  const detail::Signature signature = detail::signature(op, types, false);
  const bool picks_a_zero =
      (op == Op::minimum || op == Op::maximum) && !detail::is_integral(signature.result);
  if (signature.refusal == detail::Refusal::none && !picks_a_zero)
    return {Term::Kind::apply, result_type(op, in), std::move(operands), op};
  for (Term& operand : operands) operand = cast(DType::int32, operand);
  return terms::apply(op, std::move(operands));
}

}  // namespace onepass::fuzz::terms
