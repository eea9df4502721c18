// From a function of rows or matrices to a function of arrays: NumPy's generalised ufuncs.
#pragma once

#include <onepass/kernel.hpp>
#include <onepass/traced.hpp>
#include <onepass/vectorize.hpp>
#include <string_view>

namespace onepass {

template <class Signature>
class Guvectorized;

namespace detail::inline frontend {

/// A traced function of rows without its C++ types.
class ONEPASS_API RowFunction {
 public:
  /// A parameter of rank 0 has one element. `body` gets a view for each, with one axis in that
  /// case.
  RowFunction(std::string_view signature, std::span<const KernelParameter> parameters,
              FunctionRef<void(const Traced*)> body, std::optional<Target> target,
              const Options& options);

  /// Each output is either given, or null. It is replaced by the result.
  void call(std::span<const ArrayOperand> inputs, std::span<NodePtr> outputs) const;
  [[nodiscard]] std::string source(Target target) const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

template <class P>
struct RowParameter {
  static_assert(sizeof(P) == 0,
                "onepass: the parameters of guvectorize are View<T, Rank> and Expr<T>");
};

template <class T>
struct RowParameter<Expr<T>> {
  using Value = T;
  static constexpr bool is_output = false;
  static Expr<T> from(Traced view) { return View<const T>(view)[0]; }
};

template <class T, int Rank>
struct RowParameter<View<T, Rank>> {
  using Value = std::remove_const_t<T>;
  static constexpr bool is_output = !std::is_const_v<T>;
  static View<T, Rank> from(Traced view) { return View<T, Rank>(view); }
};

/// The elements of the arrays for a parameter or result of type `T`.
template <class T>
using RowNumber = TypeOf<unit_of<T>>;

/// The plain types of what a function returns, as a `std::tuple`.
template <class R>
struct ReturnedTypes {
  using Type = std::tuple<Plain<R>>;
};
template <>
struct ReturnedTypes<void> {
  using Type = std::tuple<>;
};
template <class... R>
struct ReturnedTypes<std::tuple<R...>> {
  using Type = std::tuple<Plain<R>...>;
};

struct RowFunctionMaker {
  template <class F>
  static auto make(std::string_view signature, F& f, std::optional<Target> target,
                   const Options& options) {
    constexpr bool has_signature = requires { detail::signature_of(f); };
    static_assert(has_signature,
                  "onepass: guvectorize spells out its parameters as View<T, Rank> and Expr<T>; "
                  "`auto` cannot be used");
    if constexpr (has_signature) {
      return [&]<class R, class... P>(TypeList<R, P...>) {
        return Guvectorized<typename ReturnedTypes<R>::Type(P...)>(signature, f, target, options);
      }(decltype(detail::signature_of(f)){});
    }
  }
};

}  // namespace detail::inline frontend

/// A function of rows that was traced once, and is cheap to copy.
template <class... R, class... Parameters>
class Guvectorized<std::tuple<R...>(Parameters...)> {
  using Values = std::tuple<typename detail::RowParameter<Parameters>::Value..., R...>;
  template <std::size_t i>
  using Number = detail::RowNumber<std::tuple_element_t<i, Values>>;

  static constexpr std::size_t inputs = (!detail::RowParameter<Parameters>::is_output + ... + 0);
  static constexpr std::size_t outputs = std::tuple_size_v<Values> - inputs;
  static_assert(outputs > 0, "onepass: guvectorize needs a View to write, or a value to return");
  static_assert(
      []<class... T>(std::tuple<T...>*) {
        return (detail::has_one_field_type<T> && ...);
      }(static_cast<Values*>(nullptr)),
      "onepass: guvectorize works on arrays, which have one type; for a struct of several, use "
      "jit");

 public:
  /// Takes an array, vector, span or number for each input, and runs at once. Gives an array, or a
  /// tuple of them. Named arrays after the inputs are the outputs, and are changed in place.
  template <class... X>
  auto operator()(X&&... arguments) const {
    constexpr bool count_matches = sizeof...(X) == inputs || sizeof...(X) == inputs + outputs;
    static_assert(count_matches, "onepass: wrong number of arguments for this function of rows");
    if constexpr (count_matches) {
      return call(std::forward_as_tuple(std::forward<X>(arguments)...),
                  std::make_index_sequence<inputs>{}, std::make_index_sequence<outputs>{});
    }
  }

  /// The code for dense rows: CUDA C++, LLVM IR, or the interpreter's IR. It needs no device.
  [[nodiscard]] std::string source(Target target) const { return function_.source(target); }

 private:
  friend detail::RowFunctionMaker;

  template <class F>
  Guvectorized(std::string_view signature, F& f, std::optional<Target> target,
               const Options& options)
      : function_(
            signature,
            std::array{detail::ParameterTraits<Parameters>::description()...,
                       detail::KernelParameter{detail::element_type_of<R>(), 0, true}...},
            [&](const detail::Traced* views) {
              trace(f, views, std::index_sequence_for<Parameters...>{});
            },
            target, options) {}

  template <class F, std::size_t... i>
  static void trace(F& f, const detail::Traced* views, std::index_sequence<i...> /*indices*/) {
    std::tuple<Parameters...> parameters{detail::RowParameter<Parameters>::from(views[i])...};
    if constexpr (sizeof...(R) == 0) {
      f(std::get<i>(parameters)...);
    } else {
      const std::tuple<Expr<R>...> results(detail::call_traced(f, std::get<i>(parameters)...));
      views += sizeof...(i);
      std::apply([&](const auto&... result) { ((View<R>(*views++)[0] = result), ...); }, results);
    }
  }

  template <class Arguments, std::size_t... i, std::size_t... o>
  auto call(Arguments arguments, std::index_sequence<i...> /*inputs*/,
            std::index_sequence<o...> /*outputs*/) const {
    static_assert((detail::passes_as<std::tuple_element_t<i, Arguments>, Number<i>>() && ...),
                  "onepass: an argument is no array or number, or would narrow to its parameter; "
                  "use astype");
    std::array<detail::NodePtr, outputs> nodes;
    const auto run = [&] {
      function_.call(std::array<detail::ArrayOperand, inputs>{detail::array_operand(
                         detail::as_argument<Number<i>>(std::get<i>(arguments)))...},
                     nodes);
    };
    if constexpr (std::tuple_size_v<Arguments> > inputs) {
      static_assert((std::is_same_v<std::tuple_element_t<inputs + o, Arguments>,
                                    Array<Number<inputs + o>>&> &&
                     ...),
                    "onepass: an output is a named array of the View's type that is not const");
      nodes = {handle_of(std::get<inputs + o>(arguments))...};
      run();
      ((handle_of(std::get<inputs + o>(arguments)) = std::move(nodes[o])), ...);
    } else {
      run();
      if constexpr (outputs == 1) {
        return Array<Number<inputs>>(std::move(nodes[0]));
      } else {
        return std::tuple{Array<Number<inputs + o>>(std::move(nodes[o]))...};
      }
    }
  }

  detail::RowFunction function_;
};

/// Makes a function of arrays from `f`, which works on their last axes. A `signature` such as
/// "(m,n),(n)->(m)" names those, and the axes before them broadcast. It traces `f` now.
template <class F>
[[nodiscard]] auto guvectorize(std::string_view signature, F&& f, Target target,
                               const Options& options = {}) {
  return detail::RowFunctionMaker::make(signature, f, target, options);
}

template <class F>
[[nodiscard]] auto guvectorize(std::string_view signature, F&& f, const Options& options = {}) {
  return detail::RowFunctionMaker::make(signature, f, std::nullopt, options);
}

}  // namespace onepass
