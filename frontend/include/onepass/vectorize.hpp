// From a function of numbers to a function of arrays.
#pragma once

#include <array>
#include <memory>
#include <onepass/create.hpp>
#include <onepass/detail/apply.hpp>
#include <onepass/eval.hpp>
#include <onepass/options.hpp>
#include <onepass/traced.hpp>
#include <onepass/warm_up.hpp>
#include <optional>
#include <string>
#include <tuple>

namespace onepass {

namespace detail::inline frontend {

/// A traced function without its C++ types.
class ONEPASS_API ScalarFunction {
 public:
  /// `body` gets the parameters, and ends with `trace_return`.
  ScalarFunction(std::span<const DType> parameters, std::span<const DType> results,
                 FunctionRef<void(const Traced*)> body, std::optional<Target> target,
                 const Options& options);

  void call(std::span<const ArrayOperand> arguments, std::span<NodePtr> results) const;
  void call(std::span<const TracedOperand> arguments, std::span<Traced> results) const;
  [[nodiscard]] NodePtr reduce(const ArrayBase& array, const Axes& axes, KeepDims keep) const;
  [[nodiscard]] NodePtr accumulate(const ArrayBase& array, std::int64_t axis) const;
  void warm_up(std::optional<Target> target) const;
  [[nodiscard]] std::string source(Target target) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// A function's results, whether it gives one or a tuple.
template <class R>
struct Results {
  static_assert(Number<R>,
                "onepass: a vectorized function returns a number, or a std::tuple of numbers");
  static constexpr std::size_t count = 1;
  static constexpr std::array types{dtype_of<R>};

  template <class X>
  static Expr<R> converted(const X& returned) {
    static_assert(
        ConvertsTo<X, R>,
        "onepass: the function returns something that the signature's result cannot hold");
    if constexpr (ConvertsTo<X, R>) return returned;
  }

  static Expr<R> converted(long double returned) { return static_cast<double>(returned); }

  template <class X>
  static void give(const X& returned) {
    return_values(true, converted(returned));
  }

  template <template <class> class Typed, class Handle>
  static Typed<R> wrap(Handle* handles) {
    return Typed<R>(std::move(*handles));
  }
};

template <class... R>
struct Results<std::tuple<R...>> {
  static constexpr std::size_t count = sizeof...(R);
  static constexpr std::array types{dtype_of<R>...};

  template <class X>
  static void give(const X& returned) {
    constexpr bool matches = requires { requires std::tuple_size<X>::value == count; };
    static_assert(matches, "onepass: the function must return a tuple as long as the signature's");
    if constexpr (matches) {
      std::apply(
          [&](const auto&... items) { return_values(true, Results<R>::converted(items)...); },
          returned);
    }
  }

  template <template <class> class Typed, class Handle>
  static std::tuple<Typed<R>...> wrap(Handle* handles) {
    const auto next = [&] { return std::move(*handles++); };
    return std::tuple<Typed<R>...>{Typed<R>(next())...};
  }
};

template <class F, class R, class... P>
auto traced_result(F& f, R (*)(P...)) -> decltype(f(std::declval<Expr<P>>()...));

/// Whether an argument `X` suits a parameter `T`. A plain number is checked by its value, when it
/// is passed. An array must not narrow.
template <class X, class T>
constexpr bool passes_as() {
  if constexpr (UserMemory<X> || StorableRange<X>) {
    return Widens<NumberIn<RangeElement<X>>, T>;
  } else if constexpr (AnyArray<X>) {
    return InferredArray<X> || Widens<ArrayElement<X>, T>;
  } else {
    return ConvertsTo<X, T>;
  }
}

template <class T, class X>
decltype(auto) as_argument(X&& x) {
  if constexpr (UserMemory<X> || StorableRange<X>) {
    return borrow(x);
  } else if constexpr (AnyNumber<X>) {
    return exactly<T>("an argument of a vectorized function", x);
  } else {
    return std::forward<X>(x);
  }
}

}  // namespace detail::inline frontend

template <class Signature>
class Vectorized;

/// A function that was traced once, and is cheap to copy.
template <class R, class... Parameters>
class Vectorized<R(Parameters...)> {
  static_assert(sizeof...(Parameters) > 0 && (detail::Number<Parameters> && ...),
                "onepass: a vectorized function takes one or more numbers");
  using Results = detail::Results<R>;

 public:
  /// On arrays and numbers it gives lazy arrays. Inside another traced function it gives `Expr`s.
  template <class... X>
    requires((detail::AnyArray<X> || detail::Traceable<X>) && ...)
  [[nodiscard]] auto operator()(X... arguments) const {
    return call(std::move(arguments)...);
  }

  /// Vectors and spans are read in place, so the results are evaluated at once.
  template <class... X>
    requires(!((detail::AnyArray<X> || detail::Traceable<X>) && ...))
  [[nodiscard]] auto operator()(X&&... arguments) const {
    auto results = call(std::forward<X>(arguments)...);
    if constexpr (((detail::UserMemory<X> || detail::StorableRange<X>) || ...)) eval(results);
    return results;
  }

  /// Reduces along the axes with a function `T(T, T)`. The order is from left to right, unless the
  /// function is `reorderable` or is just one sum, product, minimum, maximum or bit operation.
  template <class T>
  [[nodiscard]] auto reduce(const Array<T>& array, const detail::Axes& axes = 0,
                            detail::KeepDims keep = {}) const {
    if constexpr (folds<T>()) return Array<R>(function_.reduce(array, axes, keep));
  }

  /// The same, but it gives the result so far at each position of one axis.
  template <class T>
  [[nodiscard]] auto accumulate(const Array<T>& array, std::int64_t axis = 0) const {
    if constexpr (folds<T>()) return Array<R>(function_.accumulate(array, axis));
  }

  /// Applies a function of two numbers to each element of `a` with each of `b`. The result has the
  /// axes of `a`, then those of `b`.
  template <class A, class B>
  [[nodiscard]] auto outer(const Array<A>& a, const Array<B>& b) const {
    Shape shape = a.shape();
    for (std::size_t axis = 0; axis < b.shape().size(); ++axis) shape.push_back(1);
    return call(a.reshape(shape), b);
  }

  /// Compiles the function now, for a call on contiguous arrays of its parameters' types. `target`
  /// defaults to the one given to `vectorize`, or else to the default target.
  void warm_up(std::optional<Target> target = std::nullopt) const { function_.warm_up(target); }

  /// Compiles what evaluating the call with these arguments would launch. It runs nothing.
  template <class... X>
    requires(!(std::is_convertible_v<X, std::optional<Target>> && ...))
  void warm_up(X&&... arguments) const {
    static_assert(!(detail::AnyExpr<X> || ...),
                  "onepass: warm_up takes arrays, numbers, vectors and spans");
    // In a statement of its own, so that the temporaries of the call are gone, as for `eval`.
    const auto results = call(std::forward<X>(arguments)...);
    onepass::warm_up(results);
  }

  /// The code for contiguous arrays: CUDA C++, LLVM IR, or the interpreter's IR. It needs no
  /// device.
  [[nodiscard]] std::string source(Target target) const { return function_.source(target); }

 private:
  template <class Signature, class F>
  friend Vectorized<Signature> vectorize(F&& f, std::optional<Target> target,
                                         const Options& options);

  template <class F>
  Vectorized(F& f, std::optional<Target> target, const Options& options)
      : function_(
            std::array{detail::dtype_of<Parameters>...}, Results::types,
            [&](const detail::Traced* parameters) {
              trace(f, parameters, std::index_sequence_for<Parameters...>{});
            },
            target, options) {}

  template <class T>
  static constexpr bool folds() {
    constexpr bool is_closed = sizeof...(Parameters) == 2 && (std::is_same_v<Parameters, R> && ...);
    static_assert(is_closed,
                  "onepass: accumulate or reduce needs a function whose signature is T(T, T)");
    static_assert(!is_closed || std::is_void_v<T> || detail::Widens<T, R>,
                  "onepass: the array would narrow to the function's type; use astype");
    return is_closed;
  }

  template <class F, std::size_t... i>
  static void trace(F& f, const detail::Traced* parameters, std::index_sequence<i...> /*indices*/) {
    constexpr bool is_callable = requires { f(std::declval<Expr<Parameters>>()...); };
    static_assert(is_callable,
                  "onepass: the function must take one `auto` or `Expr<T>` for each parameter of "
                  "the signature");
    if constexpr (is_callable) {
      constexpr bool returns = !std::is_void_v<std::invoke_result_t<F&, Expr<Parameters>...>>;
      static_assert(returns, "onepass: the function must return its result");
      if constexpr (returns) Results::give(f(Expr<Parameters>(parameters[i])...));
    }
  }

  template <class... X>
  auto call(X&&... arguments) const {
    constexpr bool count_matches = sizeof...(X) == sizeof...(Parameters);
    static_assert(count_matches, "onepass: wrong number of arguments for this vectorized function");
    if constexpr (!count_matches) {
      return;
    } else if constexpr (!(detail::passes_as<X, Parameters>() && ...)) {
      static_assert(!count_matches,
                    "onepass: an argument is no array or number, or would narrow to its parameter; "
                    "use astype");
    } else if constexpr ((detail::AnyExpr<X> || ...)) {
      static_assert(detail::TracedOperands<X...>,
                    "onepass: arrays cannot be used inside a traced function");
      std::array<detail::Traced, Results::count> results;
      function_.call(std::array{detail::traced_operand(std::forward<X>(arguments))...}, results);
      return Results::template wrap<Expr>(results.data());
    } else {
      std::array<detail::NodePtr, Results::count> nodes;
      function_.call(std::array{detail::array_operand(
                         detail::as_argument<Parameters>(std::forward<X>(arguments)))...},
                     nodes);
      return Results::template wrap<Array>(nodes.data());
    }
  }

  detail::ScalarFunction function_;
};

/// Makes a function of arrays from `f`. It traces `f` now, so what `f` captures becomes constants.
/// Without a target, each call runs where its arguments are.
template <class Signature, class F>
[[nodiscard]] Vectorized<Signature> vectorize(F&& f, std::optional<Target> target,
                                              const Options& options) {
  ONEPASS_TRY_CALL(detail::traced_result(f, static_cast<Signature*>(nullptr)));
  return {f, target, options};
}

template <class Signature, class F>
[[nodiscard]] Vectorized<Signature> vectorize(F&& f, Target target) {
  ONEPASS_TRY_CALL(detail::traced_result(f, static_cast<Signature*>(nullptr)));
  return vectorize<Signature>(f, target, {});
}

template <class Signature, class F>
[[nodiscard]] Vectorized<Signature> vectorize(F&& f, const Options& options = {}) {
  ONEPASS_TRY_CALL(detail::traced_result(f, static_cast<Signature*>(nullptr)));
  return vectorize<Signature>(f, std::nullopt, options);
}

}  // namespace onepass
