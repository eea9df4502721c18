// Arithmetic in formulas. `Array` follows C++'s type rules, but a formula follows numexpr's and
// NumPy's, so operands are converted to types for which the rules agree.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <onepass/operators.hpp>

#include "data/formula/constants.hpp"
#include "data/formula/operations.hpp"
#include "data/formula/times.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/tags.hpp"

namespace onepass::detail::inline data::formula {
namespace {

/// Whether integer operands give an integer of their common type.
bool keeps_integers(Op op) {
  const Typing typing = info(op).typing;
  return typing == Typing::arithmetic || typing == Typing::choice || typing == Typing::common;
}

bool is_on_bits(Op op) {
  return info(op).typing == Typing::bitwise || info(op).typing == Typing::shift;
}

/// The type that the constant at this place adapts to.
DType peer_of(Op op, std::span<const Term> operands, std::size_t place) {
  const Typing typing = info(op).typing;
  const bool stands_alone = typing == Typing::shift || typing == Typing::scale ||
                            typing == Typing::bit_count || typing == Typing::logical ||
                            (op == Op::where && place == 0);
  if (stands_alone) return DType::int64;

  std::vector<DType> of_arrays;
  bool is_real = !keeps_integers(op) && !is_on_bits(op) && typing != Typing::comparison;
  for (const Term& operand : operands.subspan(op == Op::where ? 1 : 0)) {
    const DType type = is_on_bits(op) && operand.is_bool() ? DType::bool_ : number_type(operand);
    if (!operand.is_constant()) of_arrays.push_back(type);
    is_real |= !is_integral(type);
  }
  const DType peer = common_type(of_arrays);
  if (is_real && is_integral(peer)) return DType::float64;
  const bool only_picks =
      typing == Typing::comparison || typing == Typing::choice || typing == Typing::common;
  return only_picks ? peer : computed_type(peer);
}

/// The type to convert an operand to, so that C++'s rules do not turn a negative number into a
/// large unsigned one.
DType signed_enough(Op op, DType type, std::span<const DType> types) {
  if (type == DType::uint32 && (keeps_integers(op) || is_on_bits(op))) return DType::int64;
  const bool mixes_signs = type == DType::uint64 && keeps_integers(op) &&
                           std::ranges::any_of(types.subspan(op == Op::where ? 1 : 0), is_signed);
  return mixes_signs ? DType::float64 : type;
}

[[noreturn]] void refuse(Op op, std::span<const Term> operands, Refusal refusal) {
  std::vector<std::string> names;
  for (const Term& operand : operands) names.push_back(describe(operand));
  const std::string given = fmt::format("{}", fmt::join(names, " and "));
  if (refusal == Refusal::needs_reals)
    raise<TypeError>("real numbers are needed, not {}; use real, imag or abs first", given);
  raise<TypeError>(
      "integers are needed, not {}; {}", given,
      op == Op::bit_xor ? "write ** for a power" : "convert with int64(x), or compare");
}

/// Refuses a bitwise operator between a condition and a number. That is how `flags & 4 == 4`
/// parses, since comparisons bind tighter.
void check_mask(Op op, const Term& a, const Term& b) {
  if (a.is_bool() == b.is_bool()) return;
  const Term& other = a.is_bool() ? b : a;
  number_type(other);
  raise<TypeError>(
      "one side is a condition and the other is {0}; to test bits write (a {1} b) == c, and to "
      "join conditions write (a != 0) {1} (b == c)",
      describe(other), info(op).spelling);
}

}  // namespace

Term compute(Op op, std::span<const Term> operands) {
  if (std::optional<Term> result = on_times(op, operands)) return *result;
  if (std::optional<Term> result = choose_text(op, operands)) return *result;
  std::vector<DType> types;
  for (const Term& operand : operands) {
    const bool is_truth = is_condition_of(op, types.size()) && operand.is_bool();
    types.push_back(is_truth ? DType::bool_ : number_type(operand));
  }
  if (const std::optional<Whole> exact = exactly(op, operands)) return *exact;

  std::vector<Scalar> scalars(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].is_constant()) continue;
    scalars[i] = scalar_beside(operands[i], peer_of(op, operands, i));
    types[i] = scalars[i].type;
  }
  const Refusal refusal = signature(op, types, true).refusal;
  if (refusal != Refusal::none) refuse(op, operands, refusal);
  if (std::ranges::all_of(operands, &Term::is_constant)) return fold_constants(op, scalars);

  std::array<NodePtr, 3> nodes;
  std::array<ArrayOperand, 3> in;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const DType type = signed_enough(op, types[i], types);
    if (!operands[i].is_constant()) {
      const Array<> array = array_of(operands[i]);
      in[i].tag = tag_of(array);
      nodes[i] = handle_of(in[i].tag != Tag::none ? array : array.astype(type));
      in[i].node = &nodes[i];
    } else {
      in[i].scalar = type == types[i] ? scalars[i] : scalar_beside(operands[i], type);
    }
  }
  return apply_with_tags(op, std::span(in).first(operands.size()));
}

Term operate(Op op, std::span<const Term> operands) {
  const Term& a = operands.front();
  const Term& b = operands.back();
  if (op == Op::pow) return power(a, b);
  if (info(op).typing == Typing::bitwise) check_mask(op, a, b);
  if (op == Op::bit_not && a.is_bool()) return compute(Op::logical_not, operands);
  if (op == Op::bit_not && !a.is_constant())
    return in_type(array_of(compute(op, operands)), number_type(a));
  return compute(op, operands);
}

}  // namespace onepass::detail::inline data::formula
