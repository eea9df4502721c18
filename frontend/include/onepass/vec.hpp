// Small vectors and matrices. The same operators and functions serve plain ones and traced ones.
#pragma once

#include <iosfwd>
#include <onepass/detail/compound_expr.hpp>
#include <onepass/math.hpp>

namespace onepass {

/// `N` numbers, as `v[i]`, and up to four also as `x`, `y`, `z` and `w`. They start as zeros.
template <class T, int N>
struct Vec : detail::Items<T, N, true> {
  static_assert(detail::Number<T> && N >= 1,
                "onepass: a Vec has one or more plain numbers; a traced one is Expr<Vec<T, N>>");

  using detail::Items<T, N, true>::Items;
  constexpr Vec() = default;

  template <class U>
  constexpr Vec(const Vec<U, N>& other) {
    for (int i = 0; i < N; ++i) (*this)[i] = cast<T>(other[i]);
  }

  template <detail::Traceable... X>
    requires(sizeof...(X) == N && (detail::AnyExpr<X> || ...))
  Vec(const X&... /*items*/) {
    static_assert(sizeof...(X) != N,
                  "onepass: a Vec holds plain numbers; write Expr<Vec<T, N>>{x, y, ...}");
  }
};

template <detail::Number T, std::same_as<T>... More>
Vec(T, More...) -> Vec<T, 1 + sizeof...(More)>;

/// A matrix, as `m(row, column)`. `m[row]` is a `Vec`.
template <class T, int Rows, int Columns>
struct Mat : detail::Items<Vec<T, Columns>, Rows, false> {
  using detail::Items<Vec<T, Columns>, Rows, false>::Items;
  constexpr Mat() = default;

  template <class U>
  constexpr Mat(const Mat<U, Rows, Columns>& other) {
    for (int i = 0; i < Rows; ++i) (*this)[i] = other[i];
  }

  [[nodiscard]] static constexpr Mat identity() {
    Mat result;
    for (int i = 0; i < std::min(Rows, Columns); ++i) result(i, i) = T{1};
    return result;
  }

  [[nodiscard]] constexpr auto transpose() const { return transposed_matrix(*this); }
};

namespace detail::inline frontend {

template <class X>
concept AnyTensor = Tensor<Plain<X>>;
template <class X>
concept AnyVec = tensor_rank<Plain<X>> == 1;
template <class X>
concept AnyMat = tensor_rank<Plain<X>> == 2;

/// Tensors, and perhaps numbers, which stand for each of their elements.
template <class... X>
concept TensorOperands = (AnyTensor<X> || ...) && ((AnyTensor<X> || Traceable<X>) && ...);

template <class X>
inline constexpr int item_count = SequenceTraits<Plain<X>>::count;

template <class X>
inline constexpr int column_count = item_count<typename SequenceTraits<Plain<X>>::Item>;

template <class Item, int N>
struct Stacked {
  using Type = Vec<Item, N>;
};
template <class T, int Columns, int N>
struct Stacked<Vec<T, Columns>, N> {
  using Type = Mat<T, N, Columns>;
};

/// The vector of the numbers, or the matrix of the rows, that `item` gives for 0 to `N - 1`.
template <int N, class F>
constexpr auto tabulate(const F& item) {
  using Item = decltype(item(0));
  using Result = typename Stacked<Plain<Item>, N>::Type;
  return [&]<int... i>(std::integer_sequence<int, i...>) {
    return std::conditional_t<IsTraced<Item>, Expr<Result>, Result>{item(i)...};
  }(std::make_integer_sequence<int, N>{});
}

/// `combine(combine(item(0), item(1)), item(2))`, and so on.
template <int N, class F, class Combine>
constexpr auto fold_items(const F& item, const Combine& combine) {
  if constexpr (N == 1) {
    return item(0);
  } else {
    auto earlier = fold_items<N - 1>(item, combine);
    return combine(earlier, item(N - 1));
  }
}

template <int N, class F>
constexpr auto sum_items(const F& item) {
  return fold_items<N>(item, [](const auto& a, const auto& b) { return a + b; });
}

template <class X>
constexpr const auto& item_or_itself(const X& x, int i) {
  if constexpr (AnyTensor<X>) {
    return x[i];
  } else {
    return x;
  }
}

template <class First, class... Rest>
constexpr auto first_tensor() {
  if constexpr (AnyTensor<First>) {
    return std::type_identity<Plain<First>>{};
  } else {
    return first_tensor<Rest...>();
  }
}

/// `f` of the operands' elements, for each position.
template <class F, class... X>
constexpr auto map_items(const F& f, const X&... operands) {
  if constexpr ((AnyTensor<X> || ...)) {
    using Model = typename decltype(first_tensor<X...>())::type;
    constexpr bool are_alike = ((!AnyTensor<X> || has_same_shape<Plain<X>, Model>) && ...);
    static_assert(are_alike,
                  "onepass: this works element by element, so the shapes must be equal; for a "
                  "matrix product, use matmul");
    if constexpr (are_alike) {
      return tabulate<item_count<Model>>(
          [&](int i) { return detail::map_items(f, item_or_itself(operands, i)...); });
    }
  } else {
    return f(operands...);
  }
}

/// `update(element, operand)` for each element of `a`, with `b` or its element as the operand.
template <class F, class A, class B>
constexpr A&& update_elements(const F& update, A&& a, const B& b) {
  static_assert(!AnyTensor<B> || has_same_shape<Plain<A>, Plain<B>>,
                "onepass: this works element by element, so the shapes must be equal");
  // NOLINTBEGIN(bugprone-use-after-move): an update moves nothing.
  if constexpr (AnyTensor<A>) {
    for (int i = 0; i < item_count<A>; ++i)
      detail::update_elements(update, std::forward<A>(a)[i], item_or_itself(b, i));
  } else {
    update(std::forward<A>(a), b);
  }
  return std::forward<A>(a);
  // NOLINTEND(bugprone-use-after-move)
}

template <AnyMat M>
constexpr auto transposed_matrix(const M& m) {
  return tabulate<column_count<M>>(
      [&](int column) { return tabulate<item_count<M>>([&](int row) { return m[row][column]; }); });
}

}  // namespace detail::inline frontend

#define ONEPASS_UNARY(symbol)                                            \
  template <detail::AnyTensor A>                                         \
  [[nodiscard]] constexpr auto operator symbol(const A& a) {             \
    return detail::map_items([](const auto& x) { return symbol x; }, a); \
  }

#define ONEPASS_BINARY(symbol, assignment)                                                   \
  template <class A, class B>                                                                \
    requires detail::TensorOperands<A, B>                                                    \
  [[nodiscard]] constexpr auto operator symbol(A a, B b) {                                   \
    return detail::map_items([](const auto& x, const auto& y) { return x symbol y; }, a, b); \
  }                                                                                          \
  template <detail::AnyTensor A, class B>                                                    \
    requires detail::TensorOperands<A, B>                                                    \
  constexpr A&& operator assignment(A && a, B b) {                                           \
    static_assert(detail::IsTraced<A> || !detail::IsTraced<B>,                               \
                  "onepass: a plain Vec or Mat cannot take traced values; declare it as an " \
                  "Expr, as in Expr<Vec<float, 3>> sum;");                                   \
    if constexpr (detail::IsTraced<A> || !detail::IsTraced<B>) {                             \
      detail::update_elements(                                                               \
          []<class X>(X&& x, const auto& y) { std::forward<X>(x) assignment y; },            \
          std::forward<A>(a), b);                                                            \
    }                                                                                        \
    return static_cast<A&&>(a);                                                              \
  }

ONEPASS_UNARY(+)
ONEPASS_UNARY(-)
// NOLINTBEGIN(bugprone-use-after-move): an update moves nothing.
ONEPASS_BINARY(+, +=)
ONEPASS_BINARY(-, -=)
ONEPASS_BINARY(*, *=)
ONEPASS_BINARY(/, /=)
ONEPASS_BINARY(%, %=)
ONEPASS_BINARY(&, &=)
ONEPASS_BINARY(|, |=)
ONEPASS_BINARY(^, ^=)
// NOLINTEND(bugprone-use-after-move)
#undef ONEPASS_UNARY
#undef ONEPASS_BINARY

/// Whether all elements are equal.
template <detail::AnyTensor A, detail::AnyTensor B>
  requires detail::has_same_shape<detail::Plain<A>, detail::Plain<B>>
[[nodiscard]] constexpr auto operator==(const A& a, const B& b) {
  return detail::fold_items<detail::item_count<A>>(
      [&](int i) { return a[i] == b[i]; }, [](const auto& x, const auto& y) { return x && y; });
}

template <detail::AnyTensor A, detail::AnyTensor B>
  requires detail::has_same_shape<detail::Plain<A>, detail::Plain<B>>
[[nodiscard]] constexpr auto operator!=(const A& a, const B& b) {
  return !(a == b);
}

#define ONEPASS_FUNCTION(name, spelling, arity, ...)                                    \
  template <class... X>                                                                 \
    requires(sizeof...(X) == arity) && detail::TensorOperands<X...>                     \
  [[nodiscard]] constexpr auto name(X... operands) {                                    \
    return detail::map_items([](const auto&... x) { return name(x...); }, operands...); \
  }
ONEPASS_LIBM_OPS(ONEPASS_FUNCTION)
ONEPASS_NUMPY_OPS(ONEPASS_FUNCTION)
ONEPASS_FUNCTION(abs, , 1, )
ONEPASS_FUNCTION(fabs, , 1, )
ONEPASS_FUNCTION(fmin, , 2, )
ONEPASS_FUNCTION(fmax, , 2, )
ONEPASS_FUNCTION(lerp, , 3, )
#undef ONEPASS_FUNCTION

/// Chooses between two structs.
template <detail::ConvertsTo<bool> Condition, class A, class B>
  requires(detail::Compound<detail::Plain<A>> && !detail::AnyTensor<A> &&
           std::is_same_v<detail::Plain<A>, detail::Plain<B>>)
[[nodiscard]] Expr<detail::Plain<A>> where(Condition condition, const A& a, const B& b) {
  Expr<detail::Plain<A>> result = a;
  detail::for_each_field<detail::Plain<A>>(
      [&](auto& field, const auto& other) { field = where(condition, field, other); }, result,
      Expr<detail::Plain<A>>(b));
  return result;
}

/// Converts each element.
template <detail::Number T, detail::AnyTensor X>
[[nodiscard]] constexpr auto cast(const X& x) {
  return detail::map_items([](const auto& element) { return cast<T>(element); }, x);
}

// Sums go from the first element to the last, on the host and in kernels alike.

template <detail::AnyVec V>
[[nodiscard]] constexpr auto sum(const V& v) {
  return detail::sum_items<detail::item_count<V>>([&](int i) { return +v[i]; });
}

template <detail::AnyVec V>
[[nodiscard]] constexpr auto min(const V& v) {
  return detail::fold_items<detail::item_count<V>>(
      [&](int i) { return v[i]; }, [](const auto& a, const auto& b) { return minimum(a, b); });
}

template <detail::AnyVec V>
[[nodiscard]] constexpr auto max(const V& v) {
  return detail::fold_items<detail::item_count<V>>(
      [&](int i) { return v[i]; }, [](const auto& a, const auto& b) { return maximum(a, b); });
}

template <detail::AnyVec A, detail::AnyVec B>
[[nodiscard]] constexpr auto dot(const A& a, const B& b) {
  static_assert(detail::item_count<A> == detail::item_count<B>,
                "onepass: dot takes two vectors of one length");
  return detail::sum_items<detail::item_count<A>>([&](int i) { return a[i] * b[i]; });
}

template <detail::AnyVec A, detail::AnyVec B>
[[nodiscard]] constexpr auto cross(const A& a, const B& b) {
  static_assert(detail::item_count<A> == 3 && detail::item_count<B> == 3,
                "onepass: cross takes two vectors of three elements");
  return detail::tabulate<3>([&](int i) {
    const int next = (i + 1) % 3;
    const int last = (i + 2) % 3;
    return a[next] * b[last] - a[last] * b[next];
  });
}

/// The Euclidean length. That of integers is a `double`.
template <detail::AnyVec V>
[[nodiscard]] auto length(const V& v) {
  using T = typename detail::SequenceTraits<detail::Plain<V>>::Item;
  return sqrt(detail::sum_items<detail::item_count<V>>([&](int i) {
    if constexpr (detail::Complex<T>) {
      return norm(v[i]);
    } else if constexpr (std::is_integral_v<T>) {
      return cast<double>(v[i]) * v[i];
    } else {
      return v[i] * v[i];
    }
  }));
}

/// `v / length(v)`.
template <detail::AnyVec V>
[[nodiscard]] auto normalize(const V& v) {
  return v / length(v);
}

/// The matrix product. A vector counts as a row on the left, and as a column on the right.
template <detail::AnyTensor A, detail::AnyTensor B>
[[nodiscard]] constexpr auto matmul(const A& a, const B& b) {
  if constexpr (detail::AnyMat<A>) {
    return detail::tabulate<detail::item_count<A>>([&](int row) { return matmul(a[row], b); });
  } else {
    static_assert(detail::item_count<A> == detail::item_count<B>,
                  "onepass: matmul needs as many columns on the left as rows on the right");
    return detail::sum_items<detail::item_count<A>>([&](int i) { return a[i] * b[i]; });
  }
}

/// The matrix of each element of `a` times each element of `b`.
template <detail::AnyVec A, detail::AnyVec B>
[[nodiscard]] constexpr auto outer(const A& a, const B& b) {
  return detail::tabulate<detail::item_count<A>>([&](int row) { return a[row] * b; });
}

template <class Traits, detail::Tensor T>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const T& x) {
  for (int i = 0; i < x.size(); ++i) out << (i == 0 ? "[" : ", ") << +x[i];
  return out << ']';
}

}  // namespace onepass
