// Traced vectors, matrices and structs: an `Expr` for each member.
#pragma once

#include <onepass/detail/items.hpp>
#include <onepass/expr.hpp>

namespace onepass {

namespace detail::inline frontend {

template <class T>
class Element;

template <class X>
struct PlainType {
  using Type = WithoutEnum<X>;
};
template <AnyExpr X>
struct PlainType<X> {
  using Type = decltype(detail::traced_element(std::declval<X&>()));
};
template <Compound T>
struct PlainType<Expr<T>> {
  using Type = T;
};
template <Compound T>
struct PlainType<Element<T>> {
  using Type = T;
};

/// The type that `X` stands for if it is traced, and else `X`.
template <class X>
using Plain = typename PlainType<std::remove_cvref_t<X>>::Type;

template <class X>
concept IsTraced = !std::is_same_v<Plain<X>, WithoutEnum<std::remove_cvref_t<X>>>;

/// Whether the two are one type, or tensors of one shape.
template <class A, class B>
inline constexpr bool has_same_shape = std::is_same_v<A, B>;
template <class A, class B, int N>
inline constexpr bool has_same_shape<Vec<A, N>, Vec<B, N>> = true;
template <class A, class B, int Rows, int Columns>
inline constexpr bool has_same_shape<Mat<A, Rows, Columns>, Mat<B, Rows, Columns>> = true;

template <class X>
std::array<TracedOperand, field_count<Plain<X>>> operands_of(const X& x) {
  std::array<TracedOperand, field_count<Plain<X>>> operands;
  std::size_t count = 0;
  for_each_field<Plain<X>>([&](const auto& field) { operands[count++] = traced_operand(field); },
                           x);
  return operands;
}

/// An `Expr<T>` whose fields are these variables.
template <class T>
Expr<T> expr_from(const Traced* variables) {
  FieldCursor<Traced> fields{variables};
  return Expr<T>(fields);
}

}  // namespace detail::inline frontend

/// A vector, matrix or struct inside a function that is being traced. It has the members of `T`,
/// and is made from a `T` or from a value for each member.
template <detail::Compound T>
class Expr<T> : public detail::Members<T, Expr, detail::Traced> {
  using Members = detail::Members<T, Expr, detail::Traced>;
  using Variables = std::array<detail::Traced, detail::field_count<T>>;

 public:
  using Members::Members;
  /// Every field is zero.
  Expr() : Expr(detail::FieldCursor<detail::Traced>{declared({}).data()}) {}

  template <class X>
    requires detail::has_same_shape<detail::Plain<X>, T>
  Expr(const X& value)
      : Expr(detail::FieldCursor<detail::Traced>{declared(detail::operands_of(value)).data()}) {}

  Expr(const Expr&) = default;
  Expr& operator=(const Expr&) & = default;
  ~Expr() = default;

  [[nodiscard]] auto transpose() const
    requires(detail::tensor_rank<T> == 2)
  {
    return transposed_matrix(*this);
  }

 private:
  explicit Expr(detail::FieldCursor<detail::Traced>&& fields) : Members(fields) {}

  static Variables declared(
      const std::array<detail::TracedOperand, detail::field_count<T>>& operands) {
    Variables variables;
    for (std::size_t i = 0; i < variables.size(); ++i)
      variables[i] = detail::trace_declare(detail::field_types<T>()[i], operands[i]);
    return variables;
  }
};

template <class X>
  requires detail::Compound<detail::Plain<X>>
Expr(X) -> Expr<detail::Plain<X>>;

}  // namespace onepass
