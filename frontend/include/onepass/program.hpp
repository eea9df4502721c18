// Whole programs: functions and loops of arrays, which are recorded once.
#pragma once

#include <functional>
#include <memory>
#include <onepass/detail/apply.hpp>
#include <onepass/detail/bundle.hpp>
#include <onepass/detail/trace.hpp>
#include <onepass/options.hpp>
#include <onepass/warm_up.hpp>

namespace onepass {

namespace detail::inline frontend {

/// Calls the user's function on the arrays of a bundle, and bundles its results.
using BundleFunction = FunctionRef<Bundle(Bundle&)>;

/// A function of arrays without its C++ types.
class ONEPASS_API RecordedFunction {
 public:
  explicit RecordedFunction(const Options& options);

  /// `variant` tells apart calls whose C++ types differ.
  [[nodiscard]] Bundle call(const void* variant, Bundle arguments, BundleFunction f) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

/// The body gets the counter as the first array of its bundle.
ONEPASS_API Bundle run_counted(NodePtr trips, Bundle state, BundleFunction body);
ONEPASS_API Bundle run_while(Bundle state, BundleFunction condition, BundleFunction body);

/// Calls `f` with the arrays of a bundle, which are those of a `Tuple`.
template <class Tuple, class F>
Bundle call_on(F& f, Bundle& arguments) {
  Bundle results;
  add_to(results, std::apply(f, BundleReader(arguments).read<Tuple>()));
  return results;
}

template <class Function>
struct ParametersOf;
template <class R, class... P>
struct ParametersOf<std::function<R(P...)>> {
  using type = std::tuple<std::remove_cvref_t<P>...>;
};

/// The types that `f` declares, or if it is generic those that suit the arguments.
template <class F, class... X>
auto parameters_for() {
  if constexpr (requires(F f) { std::function(f); }) {
    return std::type_identity<
        typename ParametersOf<decltype(std::function(std::declval<F>()))>::type>();
  } else {
    return std::type_identity<std::tuple<Bundled<X>...>>();
  }
}

template <class F, class Tuple>
inline constexpr bool accepts_temporaries = false;
template <class F, class... P>
inline constexpr bool accepts_temporaries<F, std::tuple<P...>> = std::is_invocable_v<F&, P...>;

template <class P, class X>
void add_argument(Bundle& bundle, X&& x) {
  static_assert(!Number<P>,
                "onepass: a compiled function takes a number as an Array<T> with no axes");
  if constexpr (Number<std::remove_cvref_t<X>> && !InferredArray<P>) {
    static_assert(fits(dtype_of<std::remove_cvref_t<X>>, dtype_of<ArrayElement<P>>),
                  "onepass: the parameter would drop part of the number; cast it first");
    add_to(bundle, exactly<ArrayElement<P>>("an argument of a compiled function", x));
  } else if constexpr (std::is_same_v<Bundled<X>, P> || Number<std::remove_cvref_t<X>>) {
    add_to(bundle, std::forward<X>(x));
  } else {
    static_assert(std::is_convertible_v<X, P>,
                  "onepass: an argument would narrow to its parameter; use astype");
    add_to(bundle, P(std::forward<X>(x)));
  }
}

/// One state as itself, and several as a tuple.
template <class... X>
using LoopState =
    std::conditional_t<sizeof...(X) == 1, std::tuple_element_t<0, std::tuple<Bundled<X>...>>,
                       std::tuple<Bundled<X>...>>;

}  // namespace detail::inline frontend

/// A function of arrays from `compile`. Copies share their recordings.
template <class F>
class Compiled {
 public:
  /// Gives lazy arrays, in the form in which the function returns them.
  template <class... X>
  [[nodiscard]] auto operator()(X&&... arguments) const {
    using Parameters = typename decltype(detail::parameters_for<F, X...>())::type;
    static_assert(std::tuple_size_v<Parameters> == sizeof...(X),
                  "onepass: wrong number of arguments for this compiled function");
    static_assert(detail::accepts_temporaries<F, Parameters>,
                  "onepass: a compiled function takes each array by value or const reference, and "
                  "returns what it changes");
    if constexpr (detail::accepts_temporaries<F, Parameters>)
      return call<Parameters>(std::forward<X>(arguments)...);
  }

  /// Records and compiles for arguments like these, so that the real call does neither. It launches
  /// nothing.
  template <class... X>
  void warm_up(const X&... arguments) const {
    onepass::warm_up((*this)(arguments...));
  }

 private:
  template <class G>
  friend Compiled<std::decay_t<G>> compile(G&& f, const Options& options);

  Compiled(F f, const Options& options)
      : function_(std::make_shared<F>(std::move(f))), recorded_(options) {}

  template <class Parameters, class... X>
  auto call(X&&... arguments) const {
    using Returned = decltype(std::apply(*function_, std::declval<Parameters>()));
    static_assert(!std::is_void_v<Returned>,
                  "onepass: a compiled function must return its results");

    detail::Bundle bundle;
    bundle.leaves.reserve(sizeof...(X));
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      (detail::add_argument<std::tuple_element_t<i, Parameters>>(bundle,
                                                                 std::forward<X>(arguments)),
       ...);
    }(std::index_sequence_for<X...>());
    const auto record = [&](detail::Bundle& stand_ins) {
      return detail::call_on<Parameters>(*function_, stand_ins);
    };
    detail::Bundle results = recorded_.call(&variant<Parameters>, std::move(bundle), record);
    return detail::BundleReader(results).read<detail::Bundled<Returned>>();
  }

  template <class Parameters>
  static constexpr char variant = 0;

  std::shared_ptr<F> function_;
  detail::RecordedFunction recorded_;
};

/// Makes a function that calls `f` once for each set of shapes and types, records what it does to
/// its arrays, and replays that. What `f` captures is fixed when it is recorded.
template <class F>
[[nodiscard]] Compiled<std::decay_t<F>> compile(F&& f, const Options& options) {
  return {std::forward<F>(f), options};
}

template <class F>
[[nodiscard]] Compiled<std::decay_t<F>> compile(F&& f) {
  return compile(std::forward<F>(f), Options{});
}

/// `for (i = 0; i < count; ++i) state = body(i, state...)`, with the body recorded once. The body
/// may leave out the counter, which is an `Array<std::int64_t>` with no axes. So may `count` be.
template <class Count, class F, class... X>
  requires(sizeof...(X) > 0 && (detail::Integer<Count> || detail::AnyArray<Count>))
[[nodiscard]] detail::LoopState<X...> iterate(const Count& count, F body, X&&... state) {
  using Counter = Array<std::int64_t>;
  constexpr bool takes_counter = std::is_invocable_v<F&, Counter, detail::Bundled<X>...>;
  static_assert(
      takes_counter || std::is_invocable_v<F&, detail::Bundled<X>...>,
      "onepass: the body of iterate takes each state as an Array, by value or const reference, "
      "and returns the new state; a counter may come first, as an Array<std::int64_t>");
  const auto step = [&](Counter&& counter, detail::Bundled<X>&&... now) {
    if constexpr (takes_counter) {
      return body(std::move(counter), std::move(now)...);
    } else {
      return body(std::move(now)...);
    }
  };
  const auto record = [&](detail::Bundle& stand_ins) {
    return detail::call_on<std::tuple<Counter, detail::Bundled<X>...>>(step, stand_ins);
  };

  detail::Bundle trips;
  detail::add_to(trips, count);
  detail::Bundle bundle;
  (detail::add_to(bundle, std::forward<X>(state)), ...);
  bundle = detail::run_counted(std::move(trips.leaves[0].node), std::move(bundle), record);
  return detail::BundleReader(bundle).read<detail::LoopState<X...>>();
}

/// `while (condition(state...)) state = body(state...)`, with both recorded once. The condition
/// gives an `Array<bool>` with one element.
template <class Condition, class F, class... X>
  requires(sizeof...(X) > 0)
[[nodiscard]] detail::LoopState<X...> iterate_while(Condition condition, F body, X&&... state) {
  using State = std::tuple<detail::Bundled<X>...>;
  static_assert(std::is_invocable_v<Condition&, detail::Bundled<X>...> &&
                    std::is_invocable_v<F&, detail::Bundled<X>...>,
                "onepass: the condition and the body of iterate_while each take all of the state");
  static_assert(
      detail::AnyArray<std::invoke_result_t<Condition&, detail::Bundled<X>...>>,
      "onepass: the condition of iterate_while gives an Array<bool>; do not read it with item");
  const auto record_condition = [&](detail::Bundle& stand_ins) {
    return detail::call_on<State>(condition, stand_ins);
  };
  const auto record_body = [&](detail::Bundle& stand_ins) {
    return detail::call_on<State>(body, stand_ins);
  };

  detail::Bundle bundle;
  (detail::add_to(bundle, std::forward<X>(state)), ...);
  bundle = detail::run_while(std::move(bundle), record_condition, record_body);
  return detail::BundleReader(bundle).read<detail::LoopState<X...>>();
}

}  // namespace onepass
