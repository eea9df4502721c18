#include "trace_updates.hpp"

#include <onepass/operators.hpp>

namespace onepass::fuzz {
namespace {

template <class E, class X>
detail::Traced update_with(Op op, const detail::TracedPlace& place, const X& x) {
  using Element = detail::Element<E>;
  if (op == Op::add) Element{place} += x;
  if (op == Op::subtract) Element{place} -= x;
  if constexpr (std::is_integral_v<E>) {
    if (op == Op::bit_and) Element{place} &= x;
    if (op == Op::bit_or) Element{place} |= x;
    if (op == Op::bit_xor) Element{place} ^= x;
  }
  return {};
}

template <class E>
detail::Traced step_by_one(const Statement& update, const detail::TracedPlace& place) {
  using Element = detail::Element<E>;
  const bool is_postfix = update.number == 1;
  if (update.op == Op::add)
    return is_postfix ? variable_of(Element { place } ++) : variable_of(++Element{place});
  return is_postfix ? variable_of(Element { place } --) : variable_of(--Element{place});
}

}  // namespace

detail::Traced trace_element_update(const Statement& update, DType element,
                                    const detail::TracedPlace& place, DType given,
                                    const detail::TracedOperand& value) {
  const auto trace = [&]<class E>(E) {
    using Other = detail::TypeOf<other_operand_type(detail::dtype_of<E>)>;
    if (update.terms.size() == 1) return step_by_one<E>(update, place);
    if (update.terms[1].kind == Term::Kind::plain)
      return update_with<E>(update.op, place, static_cast<int>(update.terms[1].value));
    if (given == element) return update_with<E>(update.op, place, Expr<E>(value.variable));
    if (given != detail::dtype_of<Other>) throw Invalid("an update has no such operand");
    return update_with<E>(update.op, place, Expr<Other>(value.variable));
  };
  if (element == DType::complex64) return trace(std::complex<float>{});
  if (element == DType::complex128) return trace(std::complex<double>{});
  return test::with_type(element, trace);
}

}  // namespace onepass::fuzz
