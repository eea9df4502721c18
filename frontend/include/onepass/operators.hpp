// C++'s operators, with the types and values that they have on scalars, for `Expr` and `Array`.
//
// Operands are taken by value, here and everywhere. A reference would oblige a lambda to capture
// the `constexpr` numbers that it uses, which plain arithmetic does not.
#pragma once

#include <onepass/detail/apply.hpp>

namespace onepass {

namespace detail::inline frontend {

/// These names are what the compiler shows when an operator is refused.
struct OnlyForIntegers_UseFmodModOrACast;
struct OnlyForIntegers_UseLogicalNotForBool;

/// Throws unless `result` may replace `array`: an assignment does not change the shape.
ONEPASS_API void check_update(Op op, const ArrayBase& array, const ArrayBase& result);

/// Whether `array op= operand` is allowed: the operand must not narrow.
template <class T, class X>
constexpr bool fits_into() {
  if constexpr (std::is_void_v<T>) {
    return true;
  } else if constexpr (AnyArray<X>) {
    return Widens<ArrayElement<X>, T>;
  } else {
    return fits(dtype_of<std::remove_cvref_t<X>>, dtype_of<T>);
  }
}

template <Op op, class A, class B>
concept UpdatesExpr = AnyExpr<A> && Takes<op, A, B> &&
                      std::is_assignable_v<A, Expr<TypeOf<signature_for<op, A, B>.result>>>;

template <Op op, class A, class B>
concept UpdatesArray =
    AnyArray<A> && std::is_assignable_v<A, std::remove_cvref_t<A>> && Takes<op, A, B>;

template <Op op, class A, class B>
concept Updates =
    UpdatesExpr<op, A, B> || (UpdatesArray<op, A, B> && fits_into<ArrayElement<A>, B>());

template <Op op, class A, class B>
concept Narrows = UpdatesArray<op, A, B> && !Updates<op, A, B>;

struct WouldNarrowTheArray_UseAstype;

// A result and an operand for two usual mistakes. An unavailable operator would be reported twice.
struct UpdatedPlainVariable {
  ONEPASS_MISTAKE(
      "a plain variable cannot take a traced value; declare it as an Expr, as in "
      "Expr<float> s = 0;")
  ~UpdatedPlainVariable();
};
struct ForTemporaryArray {
  template <class X>
  ONEPASS_MISTAKE("this would change only a copy; write a.assign({slice(...)}, a(slice(...)) + x)")
  ForTemporaryArray(const X&);
};

/// Whether `a op= ...` is an update of a view's element that threads may make at the same time.
template <Op op, class A>
concept UpdatesAtomically =
    (op == Op::add || op == Op::subtract || info(op).typing == Typing::bitwise) &&
    requires { update_element(std::declval<A>(), op, TracedOperand{}); };

template <Op op, class A, class B>
A&& update(A&& a, B b) {
  if constexpr (UpdatesAtomically<op, A>) {
    update_element(std::forward<A>(a), op, traced_operand(b));
  } else if constexpr (AnyExpr<A>) {
    const auto result = apply_op<op>(a, std::move(b));
    std::forward<A>(a) = result;
  } else {
    if constexpr (AnyNumber<B> && !InferredArray<A>)
      check_update_number(op, b, dtype_of<ArrayElement<A>>);
    const auto result = apply_op<op>(a, std::move(b));
    check_update(op, a, result);
    if constexpr (InferredArray<A>) {
      a = result;
    } else {
      const auto converted = result.template astype<ArrayElement<A>>();
      a = converted;
    }
  }
  return std::forward<A>(a);  // NOLINT(bugprone-use-after-move): an assignment moves nothing.
}

/// `a++` or `a--`.
template <Op op, class A>
auto step_after(A&& a) {
  if constexpr (UpdatesAtomically<op, A>) {
    return update_element(std::forward<A>(a), op, {.scalar = 1});
  } else {
    std::remove_cvref_t<A> before = a;
    update<op>(std::forward<A>(a), 1);
    return before;
  }
}

}  // namespace detail::inline frontend

#define ONEPASS_UNARY(symbol, op)                          \
  template <class A>                                       \
    requires detail::Takes<detail::Op::op, A>              \
  [[nodiscard]] auto operator symbol(A a) {                \
    return detail::apply_op<detail::Op::op>(std::move(a)); \
  }

#define ONEPASS_BINARY(symbol, op)                                       \
  template <class A, class B>                                            \
    requires detail::Takes<detail::Op::op, A, B>                         \
  [[nodiscard]] auto operator symbol(A a, B b) {                         \
    return detail::apply_op<detail::Op::op>(std::move(a), std::move(b)); \
  }

#define ONEPASS_ARITHMETIC(symbol, assignment, op)                            \
  ONEPASS_BINARY(symbol, op)                                                  \
  template <class A, class B>                                                 \
    requires detail::Updates<detail::Op::op, A, B>                            \
  A&& operator assignment(A && a, B b) {                                      \
    return detail::update<detail::Op::op>(std::forward<A>(a), std::move(b));  \
  }                                                                           \
  template <class A, class B>                                                 \
    requires detail::Narrows<detail::Op::op, A, B>                            \
  detail::WouldNarrowTheArray_UseAstype operator assignment(A&&, B) = delete; \
  template <detail::Number A, detail::AnyExpr B>                              \
  detail::UpdatedPlainVariable operator assignment(A&, const B&);             \
  template <class T>                                                          \
  void operator assignment(Array<T>&&, detail::ForTemporaryArray);

#define ONEPASS_INTEGER(symbol, assignment, op)              \
  ONEPASS_ARITHMETIC(symbol, assignment, op)                 \
  template <class A, class B>                                \
    requires detail::TakesOnlyIntegers<detail::Op::op, A, B> \
  detail::OnlyForIntegers_UseFmodModOrACast operator symbol(A, B) = delete;

#define ONEPASS_STEP(symbol, op)                                   \
  template <class A>                                               \
    requires detail::Updates<detail::Op::op, A, int>               \
  A&& operator symbol(A && a) {                                    \
    return detail::update<detail::Op::op>(std::forward<A>(a), 1);  \
  }                                                                \
  template <class A>                                               \
    requires detail::Updates<detail::Op::op, A, int>               \
  auto operator symbol(A&& a, int) {                               \
    return detail::step_after<detail::Op::op>(std::forward<A>(a)); \
  }

ONEPASS_UNARY(+, promote)
ONEPASS_UNARY(-, negate)
ONEPASS_UNARY(~, bit_not)
ONEPASS_UNARY(!, logical_not)
ONEPASS_STEP(++, add)
ONEPASS_STEP(--, subtract)
ONEPASS_ARITHMETIC(+, +=, add)
ONEPASS_ARITHMETIC(-, -=, subtract)
ONEPASS_ARITHMETIC(*, *=, multiply)
ONEPASS_ARITHMETIC(/, /=, divide)
ONEPASS_INTEGER(%, %=, modulo)
ONEPASS_INTEGER(&, &=, bit_and)
ONEPASS_INTEGER(|, |=, bit_or)
ONEPASS_INTEGER(^, ^=, bit_xor)
ONEPASS_INTEGER(<<, <<=, shift_left)
ONEPASS_INTEGER(>>, >>=, shift_right)
ONEPASS_BINARY(==, equal)
ONEPASS_BINARY(!=, not_equal)
ONEPASS_BINARY(<, less)
ONEPASS_BINARY(<=, less_equal)
ONEPASS_BINARY(>, greater)
ONEPASS_BINARY(>=, greater_equal)
ONEPASS_BINARY(&&, logical_and)
ONEPASS_BINARY(||, logical_or)

#undef ONEPASS_UNARY
#undef ONEPASS_BINARY
#undef ONEPASS_ARITHMETIC
#undef ONEPASS_INTEGER
#undef ONEPASS_STEP

template <class A>
  requires detail::TakesOnlyIntegers<detail::Op::bit_not, A>
detail::OnlyForIntegers_UseLogicalNotForBool operator~(A) = delete;

}  // namespace onepass
