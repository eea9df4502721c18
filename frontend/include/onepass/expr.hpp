// The scalar variables of traced functions.
#pragma once

#include <cstddef>
#include <onepass/detail/compound.hpp>
#include <onepass/detail/mistake.hpp>
#include <onepass/detail/trace.hpp>
#include <type_traits>

namespace onepass {

template <class T>
class Expr;

namespace detail::inline frontend {

template <Number T>
T traced_element(const Expr<T>&);

template <class X>
concept AnyExpr = requires(X& x) { detail::traced_element(x); };

template <class X>
concept AnyNumber = Number<std::remove_cvref_t<X>>;

template <class X>
concept AnyEnum = std::is_enum_v<std::remove_cvref_t<X>>;

/// What traced code computes with.
template <class X>
concept Traceable = AnyExpr<X> || AnyNumber<X> || AnyEnum<X>;

template <Traceable X>
constexpr DType traced_dtype() {
  if constexpr (AnyExpr<X>) {
    return dtype_of<decltype(detail::traced_element(std::declval<X&>()))>;
  } else {
    return dtype_of<WithoutEnum<std::remove_cvref_t<X>>>;
  }
}

/// As in C++, anything converts except a complex number to a real one.
template <class X, class T>
concept ConvertsTo = Traceable<X> && (Complex<T> || !is_complex(traced_dtype<X>()));

/// Whether `U` is what C++ would convert an `Expr<T>` to, as the index of an array or a vector.
template <class U, class T>
concept IndexesWith =
    std::is_integral_v<T> && (std::is_same_v<U, std::ptrdiff_t> || std::is_same_v<U, std::size_t>);

template <Traceable X>
TracedOperand traced_operand(X&& x) {
  if constexpr (AnyExpr<X>) {
    return {variable_of(x), !std::is_lvalue_reference_v<X>};
  } else {
    return {.scalar = static_cast<WithoutEnum<std::remove_cvref_t<X>>>(x)};
  }
}

}  // namespace detail::inline frontend

/// A number inside a function that is being traced. It behaves as a C++ variable of type `T`.
template <class T>
class Expr {
  static_assert(detail::Number<T>,
                "onepass: an Expr holds a number, a Vec, a Mat, or a struct whose ONEPASS_STRUCT "
                "comes before");

 public:
  /// Zero.
  Expr() : Expr(T{}) {}

  template <class X>
    requires(!detail::AnyExpr<X> && detail::ConvertsTo<X, T>)
  Expr(X value)
      : variable_(detail::trace_declare(detail::dtype_of<T>, detail::traced_operand(value))) {}

  template <detail::AnyExpr X>
    requires detail::ConvertsTo<X, T>
  Expr(X&& value)  // NOLINT(bugprone-forwarding-reference-overload): a copy is such a conversion.
      : variable_(detail::trace_declare(detail::dtype_of<T>,
                                        detail::traced_operand(std::forward<X>(value)))) {}

  Expr(const Expr& other)
      : variable_(detail::trace_declare(detail::dtype_of<T>, detail::traced_operand(other))) {}

  explicit Expr(detail::Traced variable) : variable_(variable) {}

  template <detail::ConvertsTo<T> X>
  Expr& operator=(X value) & {
    detail::trace_assign(variable_, detail::traced_operand(value));
    return *this;
  }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it is recorded like any other.
  Expr& operator=(const Expr& other) & {
    detail::trace_assign(variable_, detail::traced_operand(other));
    return *this;
  }

  ~Expr() = default;

  explicit operator bool() const = delete;  // C++ cannot branch on this: use where or if_.

  // Using one of these is a mistake, and they say what to write. An implicit conversion makes
  // `flag ? x : U{}` ambiguous, so only the two that std::sqrt and C arrays need are implicit.
  template <std::same_as<long double> U>
    requires(!detail::Complex<T>)
  ONEPASS_MISTAKE("std::sqrt and the like need plain numbers; write sqrt(x), without std::")
  operator U() const;
  template <detail::IndexesWith<T> U>
  ONEPASS_MISTAKE(
      "an Expr is no plain integer; to index with it, use constant<T>({...}), "
      "local<T>(n) or a View; to convert it, write cast<T>(x)")
  operator U() const;
  template <detail::Real U>
    requires(!detail::IndexesWith<U, T> && !std::is_same_v<U, bool>)
  ONEPASS_MISTAKE("an Expr has no value yet; write cast<T>(x), not (T)x")
  explicit operator U() const;
  /// Without this, g++ would not try a template for the index of a C array.
  operator std::ptrdiff_t() const volatile requires(sizeof(T) == 0);

  [[nodiscard]] auto real() const
    requires detail::Complex<T>
  {
    return part(detail::Op::real);
  }

  [[nodiscard]] auto imag() const
    requires detail::Complex<T>
  {
    return part(detail::Op::imag);
  }

 private:
  friend detail::Traced variable_of(const Expr& x) { return x.variable_; }

  [[nodiscard]] auto part(detail::Op op) const {
    return Expr<typename T::value_type>(detail::trace_apply(op, {detail::traced_operand(*this)}));
  }

  detail::Traced variable_;
};

template <detail::Traceable X>
Expr(X) -> Expr<detail::TypeOf<detail::traced_dtype<X>()>>;

}  // namespace onepass
