// The numbers that the planner computes with. Each acts as a plain number, but may be a *symbol*: a
// value in the thread's `SizeTrace`, which then records all that is done with it.
//
//   Size bytes = count * 8;     records a step, and gives a new symbol
//   if (count < 16) ...         records a guard: the answer must be the same for other sizes
//   std::int64_t n = count;     records a guard that *fixes* the symbol to its present value
//
// So any code is right for all sizes that pass its guards, and one that fixes less serves more.
#pragma once

#include <algorithm>
#include <bit>
#include <compare>
#include <functional>

#include "ir/core/size_trace.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline ir {

template <class T>
class Symbolic;

/// An extent, stride or offset, or a count that may follow from those: of elements, bytes or
/// cycles.
using Size = Symbolic<std::int64_t>;
/// An estimate that is computed from sizes.
using Cost = Symbolic<double>;

template <class X>
concept AnySymbolic = std::same_as<X, Size> || std::same_as<X, Cost>;

template <class T>
class Symbolic {
 public:
  using Word = SizeTrace::Word;

  constexpr Symbolic() = default;
  template <class U>
    requires std::integral<U> || std::same_as<U, T>
  constexpr Symbolic(U value) : word_(std::bit_cast<Word>(static_cast<T>(value))) {}
  /// Converts as a cast does.
  template <class U>
  explicit(std::integral<T>) Symbolic(Symbolic<U> other)
      : Symbolic(Symbolic<U>::apply([](U a, U) { return static_cast<T>(a); }, other, {})) {}

  [[nodiscard]] T fixed() const {
    return decide([](T a, T) { return a; }, *this, {});
  }
  template <class U>
    requires std::is_arithmetic_v<U>
  explicit(!std::same_as<U, T>) operator U() const {
    return static_cast<U>(fixed());
  }

  /// `f(a, b)`, for a pure function without state.
  template <class F>
  static auto apply(F f, Symbolic a, Symbolic b) {
    using Result = Symbolic<decltype(f(T{}, T{}))>;
    if (!a.is_symbol() && !b.is_symbol()) [[likely]]
      return Result(f(a.plain(), b.plain()));
    return Result::from_word(step<F>(a.word_, b.word_));
  }

  /// The same, as a plain value that is guarded.
  template <class F>
  static auto decide(F f, Symbolic a, Symbolic b) {
    if (!a.is_symbol() && !b.is_symbol()) [[likely]]
      return f(a.plain(), b.plain());
    return from_bits<decltype(f(T{}, T{}))>(SizeTrace::add_guard(&on_words<F>, a.word_, b.word_));
  }

  static bool is_less(Symbolic a, Symbolic b) {
    if (!a.is_symbol() && !b.is_symbol()) [[likely]]
      return a.plain() < b.plain();
    return guard_less(a, b);
  }
  static bool is_at_most(Symbolic a, Symbolic b) {
    if constexpr (std::integral<T>) return !is_less(b, a);
    return decide(std::less_equal(), a, b);
  }
  static bool is_equal(Symbolic a, Symbolic b) {
    if (!a.is_symbol() && !b.is_symbol()) [[likely]]
      return a.plain() == b.plain();
    return guard_equal(a, b);
  }

  [[nodiscard]] bool is_symbol() const { return SizeTrace::is_symbol(word_); }
  [[nodiscard]] Word word() const { return word_; }
  static Symbolic from_word(Word word) { return std::bit_cast<Symbolic>(word); }

  Symbolic& operator+=(Symbolic other) { return *this = *this + other; }
  Symbolic& operator-=(Symbolic other) { return *this = *this - other; }
  Symbolic& operator*=(Symbolic other) { return *this = *this * other; }
  Symbolic& operator/=(Symbolic other) { return *this = *this / other; }
  Symbolic operator-() const { return Symbolic(0) - *this; }

 private:
  template <class F>
  static Word on_words(Word a, Word b) {
    return to_bits(F{}(std::bit_cast<T>(a), std::bit_cast<T>(b)));
  }
  /// Strides of 0 and 1 are so common that leaving their steps out pays.
  template <class F>
  [[gnu::cold]] static Word step(Word a, Word b) {
    constexpr bool adds = std::same_as<F, std::plus<>>;
    constexpr bool subtracts = std::same_as<F, std::minus<>>;
    constexpr bool multiplies = std::same_as<F, std::multiplies<>>;
    constexpr bool divides = std::same_as<F, std::divides<>>;
    if constexpr (std::integral<T>) {
      if (((adds || subtracts) && b == 0) || ((multiplies || divides) && b == 1)) return a;
      if ((adds && a == 0) || (multiplies && a == 1)) return b;
      if ((multiplies && (a == 0 || b == 0)) || (subtracts && a == b)) return 0;
    }
    return SizeTrace::add_step(&on_words<F>, a, b);
  }
  [[gnu::cold]] static bool guard_less(Symbolic a, Symbolic b) {
    if (a.word_ == b.word_) return false;
    if constexpr (std::integral<T>) {
      if (!b.is_symbol()) return SizeTrace::guard_below(a.word_, b.plain());
      if (!a.is_symbol())
        return a.plain() < INT64_MAX && !SizeTrace::guard_below(b.word_, a.plain() + 1);
    }
    return decide(std::less(), a, b);
  }
  [[gnu::cold]] static bool guard_equal(Symbolic a, Symbolic b) {
    if constexpr (std::integral<T>) {
      if (a.word_ == b.word_) return true;
      if (!a.is_symbol() || !b.is_symbol()) return !guard_less(a, b) && !guard_less(b, a);
    }
    return decide(std::equal_to(), a, b);
  }
  [[nodiscard]] T plain() const { return std::bit_cast<T>(word_); }

  Word word_ = 0;
};

template <class A, class B>
concept SymbolicPair = (AnySymbolic<A> && (AnySymbolic<B> || std::is_arithmetic_v<B>)) ||
                       (std::is_arithmetic_v<A> && AnySymbolic<B>);

template <class X>
inline constexpr bool is_cost = std::same_as<X, Cost> || std::floating_point<X>;

/// What both operands of an operator are converted to.
template <class A, class B>
using Wider = std::conditional_t<is_cost<A> || is_cost<B>, Cost, Size>;

#define ONEPASS_SYMBOLIC_OPERATOR(symbol, result)                                     \
  template <class T, class B>                                                         \
    requires SymbolicPair<Symbolic<T>, B>                                             \
  auto operator symbol(Symbolic<T> a, B b)->decltype(Wider<Symbolic<T>, B>::result) { \
    return Wider<Symbolic<T>, B>::result;                                             \
  }                                                                                   \
  template <class A, class T>                                                         \
    requires std::is_arithmetic_v<A>                                                  \
  auto operator symbol(A a, Symbolic<T> b)->decltype(Wider<A, Symbolic<T>>::result) { \
    return Wider<A, Symbolic<T>>::result;                                             \
  }
ONEPASS_SYMBOLIC_OPERATOR(+, apply(std::plus(), a, b))
ONEPASS_SYMBOLIC_OPERATOR(-, apply(std::minus(), a, b))
ONEPASS_SYMBOLIC_OPERATOR(*, apply(std::multiplies(), a, b))
ONEPASS_SYMBOLIC_OPERATOR(/, apply(std::divides(), a, b))
ONEPASS_SYMBOLIC_OPERATOR(%, apply(std::modulus(), a, b))
ONEPASS_SYMBOLIC_OPERATOR(==, is_equal(a, b))
ONEPASS_SYMBOLIC_OPERATOR(<, is_less(a, b))
ONEPASS_SYMBOLIC_OPERATOR(>, is_less(b, a))
ONEPASS_SYMBOLIC_OPERATOR(<=, is_at_most(a, b))
ONEPASS_SYMBOLIC_OPERATOR(>=, is_at_most(b, a))
#undef ONEPASS_SYMBOLIC_OPERATOR

/// For pairs and tuples of them.
template <class T, class B>
  requires SymbolicPair<Symbolic<T>, B>
std::weak_ordering operator<=>(Symbolic<T> a, B b) {
  using Both = Wider<Symbolic<T>, B>;
  return Both::is_less(a, b)   ? std::weak_ordering::less
         : Both::is_less(b, a) ? std::weak_ordering::greater
                               : std::weak_ordering::equivalent;
}

/// These fix the symbol.
inline std::int64_t& operator+=(std::int64_t& a, Size b) { return a += b.fixed(); }
inline std::int64_t& operator-=(std::int64_t& a, Size b) { return a -= b.fixed(); }

/// Unlike `std::min` and `std::max`, these need no guard.
template <class A, class B>
  requires SymbolicPair<A, B>
Wider<A, B> smaller(A a, B b) {
  return Wider<A, B>::apply([](auto x, auto y) { return std::min(x, y); }, a, b);
}
template <class A, class B>
  requires SymbolicPair<A, B>
Wider<A, B> larger(A a, B b) {
  return Wider<A, B>::apply([](auto x, auto y) { return std::max(x, y); }, a, b);
}

inline Size magnitude(Size a) { return larger(a, -a); }
inline Size ceil_divide(Size a, Size b) { return (a + b - 1) / b; }
inline Size round_up(Size value, Size multiple) { return ceil_divide(value, multiple) * multiple; }
Size common_divisor(Size a, Size b);
Size count_ones(Size a);
/// The powers of two next to a positive number.
Size bit_floor(Size a);
Size bit_ceil(Size a);

/// A `Shape` whose numbers may be symbols.
class Sizes : public PerAxis<Size> {
 public:
  Sizes() = default;
  Sizes(std::initializer_list<Size> sizes) : Sizes(std::span(sizes)) {}
  explicit Sizes(std::span<const Size> sizes) {
    for (const Size size : sizes) push_back(size);
  }
  Sizes(const Shape& shape) {
    for (const std::int64_t extent : shape) push_back(extent);
  }
  static Sizes zeros(std::size_t count);

  /// Fixes all symbols.
  operator Shape() const {
    Shape shape;
    for (const Size size : *this) shape.push_back(size);
    return shape;
  }

  friend bool operator==(const Sizes& a, const Sizes& b) { return std::ranges::equal(a, b); }
  friend bool operator==(const Sizes& a, const Shape& b) { return a == Sizes(b); }
};

}  // namespace onepass::detail::inline ir

template <class T>
struct fmt::formatter<onepass::detail::Symbolic<T>> : formatter<T> {};
