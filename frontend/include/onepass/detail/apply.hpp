// Applies an operator or elementwise function, whether its operands are traced values or arrays.
#pragma once

#include <onepass/array.hpp>
#include <onepass/detail/numbers.hpp>
#include <onepass/detail/signature.hpp>
#include <onepass/expr.hpp>

namespace onepass::detail::inline frontend {

/// An array, or a plain number if there is no node.
struct ArrayOperand {
  const NodePtr* node = nullptr;
  /// Set for a temporary, which gives its node up so that its memory can be reused.
  NodePtr* temporary = nullptr;
  Scalar scalar{};
  Tag tag = Tag::none;
};

ONEPASS_API NodePtr array_apply(Op op, std::initializer_list<ArrayOperand> operands, bool inferred);
/// The same for typed arrays, whose result has a type that is known to be right.
ONEPASS_API NodePtr typed_apply(Op op, DType type, std::initializer_list<ArrayOperand> operands);
/// For operands of which some have a tag. A missing value acts like NaN.
ONEPASS_API Array<> tagged_apply(Op op, std::initializer_list<ArrayOperand> operands);
/// Throws `TypeError` unless the elements have the size of `type`.
ONEPASS_API NodePtr array_bit_cast(DType type, const ArrayBase& array);

template <class X>
bool has_tag(const X& x) {
  if constexpr (AnyArray<X>) return tag_of(x) != Tag::none;
  return false;
}

template <class X>
ArrayOperand array_operand(X&& x) {
  if constexpr (!AnyArray<X>) {
    return {.scalar = x};
  } else if constexpr (std::is_reference_v<X> || std::is_const_v<X>) {
    return {&handle_of(x), nullptr, {}, tag_of(x)};
  } else {
    return {&handle_of(x), &handle_of(x), {}, tag_of(x)};
  }
}

/// An array whose elements are known to be `T`s, as an `Array<T>`.
template <class T>
Array<T> retyped(const ArrayBase& array) {
  return {handle_of(array), tag_of(array)};
}

template <class T>
std::type_identity<T> array_element(const Array<T>&);

template <AnyArray X>
using ArrayElement = typename decltype(detail::array_element(std::declval<X&>()))::type;

template <class X>
concept InferredArray = AnyArray<X> && std::is_void_v<ArrayElement<X>>;

template <class... X>
concept TracedOperands = (AnyExpr<X> || ...) && (Traceable<X> && ...);

template <class... X>
concept ArrayOperands = (AnyArray<X> || ...) && ((AnyArray<X> || AnyNumber<X>) && ...);

template <class... X>
concept LazyOperands = TracedOperands<X...> || ArrayOperands<X...>;

/// `Array<>` counts as a type that every operation takes, and is checked at run time.
template <class X>
constexpr DType static_dtype() {
  if constexpr (InferredArray<X>) {
    return DType::int32;
  } else if constexpr (AnyArray<X>) {
    return dtype_of<ArrayElement<X>>;
  } else {
    return traced_dtype<X>();
  }
}

/// The operands' types, with those of plain numbers as `type_for_plain` has them.
template <Op op, class... X>
inline constexpr auto operand_types = [] {
  std::array types{static_dtype<X>()...};
  if constexpr (takes_values(op)) {
    unsigned plain = 0;
    unsigned bit = 1;
    ((plain |= AnyNumber<X> ? bit : 0, bit *= 2), ...);
    const DType type = type_for_plain(op, types, plain, false);
    for (std::size_t i = first_converted(op); i < types.size(); ++i) {
      if (type != DType::bool_ && (plain >> i & 1U) != 0) types[i] = type;
    }
  }
  return types;
}();

template <Op op, class... X>
inline constexpr Signature signature_for = signature(op, operand_types<op, X...>, false);

template <Op op, class... X>
concept Takes = LazyOperands<X...> && signature_for<op, X...>.refusal == Refusal::none;

template <Op op, class... X>
concept TakesOnlyIntegers = LazyOperands<X...> && !Takes<op, X...>;

template <Op op, class... X>
auto apply_op(X&&... operands) {
  using Result = TypeOf<signature_for<op, X...>.result>;
  if constexpr (TracedOperands<X...>) {
    return Expr<Result>(trace_apply(op, {traced_operand(std::forward<X>(operands))...}));
  } else if constexpr (!(InferredArray<X> || ...) && !keeps_signs(op, false)) {
    return Array<Result>(
        typed_apply(op, dtype_of<Result>, {array_operand(std::forward<X>(operands))...}));
  } else {
    constexpr bool inferred = (InferredArray<X> || ...);
    if constexpr (inferred) {
      if ((has_tag(operands) || ...)) return tagged_apply(op, {array_operand(operands)...});
    }
    return Array<std::conditional_t<inferred, void, Result>>(
        array_apply(op, {array_operand(std::forward<X>(operands))...}, inferred));
  }
}

}  // namespace onepass::detail::inline frontend
