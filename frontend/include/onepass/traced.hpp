// Functions that may return early: the body of `vectorize`, and helpers made with `traced`.
#pragma once

#include <onepass/control.hpp>
#include <onepass/detail/compound_expr.hpp>
#include <span>
#include <tuple>

namespace onepass {

namespace detail::inline frontend {

/// Traces `body`, which must end with `trace_return`, and fills in a variable for each result.
/// `is_declared` says that the user has named the results' types, so any value may be converted.
ONEPASS_API void trace_function(std::span<const DType> results, bool is_declared, Body body,
                                Traced* variables);
/// `is_last` marks the value of the function's own C++ `return`.
ONEPASS_API void trace_return(std::span<const TracedOperand> values, bool is_last);

/// A value that a function returns, as a list of fields.
template <class X>
struct Returned {
  static_assert(Storable<Plain<X>>,
                "onepass: a traced function returns a number, an Expr, or a std::tuple of those");

  static void add_types(std::vector<DType>& types) {
    for (const DType type : field_types<Plain<X>>()) types.push_back(type);
  }
  static void add_operands(std::vector<TracedOperand>& operands, const X& x) {
    for (const TracedOperand& operand : operands_of(x)) operands.push_back(operand);
  }
  static auto rebuild(FieldCursor<Traced>& fields) { return Expr<Plain<X>>(fields); }
};

template <class... X>
struct Returned<std::tuple<X...>> {
  static void add_types([[maybe_unused]] std::vector<DType>& types) {
    (Returned<std::remove_cvref_t<X>>::add_types(types), ...);
  }
  static void add_operands(std::vector<TracedOperand>& operands, const std::tuple<X...>& x) {
    std::apply(
        [&](const auto&... items) {
          (Returned<std::remove_cvref_t<X>>::add_operands(operands, items), ...);
        },
        x);
  }
  static auto rebuild([[maybe_unused]] FieldCursor<Traced>& fields) {
    return std::tuple<decltype(Returned<std::remove_cvref_t<X>>::rebuild(fields))...>{
        Returned<std::remove_cvref_t<X>>::rebuild(fields)...};
  }
};

template <class A, class B>
struct Returned<std::pair<A, B>> : Returned<std::tuple<A, B>> {
  static void add_operands(std::vector<TracedOperand>& operands, const std::pair<A, B>& x) {
    Returned<std::tuple<const A&, const B&>>::add_operands(operands, {x.first, x.second});
  }
};

template <class... X>
void return_values(bool is_last, const X&... values) {
  std::vector<TracedOperand> operands;
  (Returned<X>::add_operands(operands, values), ...);
  trace_return(operands, is_last);
}

/// `f(arguments...)`, as a function that `return_` leaves.
template <class F, class... X>
auto call_traced(F& f, X&&... arguments) {
  using Result = std::remove_cvref_t<std::invoke_result_t<F&, X...>>;
  if constexpr (std::is_void_v<Result> || std::is_same_v<Result, IfChain>) {
    const auto body = [&] {
      f(std::forward<X>(arguments)...);
      return_values(true);
    };
    trace_function({}, false, body, nullptr);
  } else {
    std::vector<DType> types;
    Returned<Result>::add_types(types);
    std::vector<Traced> variables(types.size());
    trace_function(
        types, false, [&] { return_values(true, f(std::forward<X>(arguments)...)); },
        variables.data());
    FieldCursor<Traced> fields{variables.data()};
    return Returned<Result>::rebuild(fields);
  }
}

struct Return {
  template <class... X>
  void operator()(X... values) const {
    return_values(false, values...);
  }
};

}  // namespace detail::inline frontend

/// `return_(value)` ends the innermost `vectorize` or `traced` function. Several values make a
/// tuple. Outside of those, `return_()` ends this thread of a kernel, which barriers then do not
/// wait for. It is an object so that it can be a body, as in `if_(i >= n, return_)`.
inline constexpr detail::Return return_;

/// A helper that `return_` leaves, in place of the kernel that calls it. Like any C++ function that
/// works on `Expr`s, it is traced anew at each call.
template <class F>
[[nodiscard]] constexpr auto traced(F f) {
  return [f]<class... X>(X&&... arguments) {
    return detail::call_traced(f, std::forward<X>(arguments)...);
  };
}

}  // namespace onepass
