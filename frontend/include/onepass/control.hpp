// Control flow for traced functions. Bodies are lambdas that capture by reference, and assignments
// to `Expr` variables inside them do what they do in C++.
#pragma once

#include <array>
#include <onepass/detail/signature.hpp>
#include <onepass/expr.hpp>

namespace onepass {

namespace detail::inline frontend {

using Body = FunctionRef<void()>;

/// The `end`s of a chain's nested `if`s, which are `count` instructions in a row.
struct ChainEnd {
  Traced last;
  std::uint32_t count;
};

ONEPASS_API ChainEnd trace_if(const TracedOperand& condition, Body then, const Body* otherwise);
/// Adds an `else` to the innermost `if`. All that was traced since the chain's end goes into it.
ONEPASS_API ChainEnd trace_else(ChainEnd chain, const TracedOperand* condition, Body body);
ONEPASS_API void trace_while(FunctionRef<Traced()> condition, Body body);
/// Without a step, it counts up by one.
ONEPASS_API void trace_for(const TracedOperand& begin, const TracedOperand& end,
                           const TracedOperand* step, DType type, FunctionRef<void(Traced)> body);

/// The type that `for_` counts in, given those of its bounds and step. It is `int64` where C++'s
/// common type would lose the sign of a bound.
constexpr DType counter_type(std::span<const DType> types) {
  const DType type = promoted(common(types, false));
  return is_unsigned(type) && (is_signed(types[0]) || is_signed(types[1])) ? DType::int64 : type;
}

template <class... Bounds>
using Counter = Expr<TypeOf<counter_type(std::array{traced_dtype<Bounds>()...})>>;

template <class X>
concept TracedInteger = Traceable<X> && is_integral(traced_dtype<X>());

class IfChain;

template <class F, class... Args>
void run_body(F& body, Args&&... args) {
  static_assert(std::is_invocable_v<F&, Args...>,
                "onepass: a body is a lambda with no parameters, or with the counter for for_");
  if constexpr (std::is_invocable_v<F&, Args...>) {
    static_assert(std::is_void_v<std::invoke_result_t<F&, Args...>> ||
                      std::is_same_v<std::invoke_result_t<F&, Args...>, IfChain>,
                  "onepass: a C++ return leaves only this body; write return_(value), or assign "
                  "the value to an Expr "
                  "declared before it");
    body(std::forward<Args>(args)...);
  }
}

template <class F, class... Bounds>
void for_each_count(const TracedOperand& begin, const TracedOperand& end, const TracedOperand* step,
                    F& body) {
  static_assert((TracedInteger<Bounds> && ...), "onepass: for_ counts in integers");
  constexpr DType type = counter_type(std::array{traced_dtype<Bounds>()...});
  trace_for(begin, end, step, type,
            [&](Traced counter) { run_body(body, Counter<Bounds...>(counter)); });
}

/// What `if_` gives, so that further cases can follow in the same statement.
class IfChain {
 public:
  explicit IfChain(ChainEnd end) : end_(end) {}
  IfChain(const IfChain&) = delete;
  IfChain& operator=(const IfChain&) = delete;
  ~IfChain() = default;

  /// As in C++, the condition is evaluated only where all before it were false.
  template <ConvertsTo<bool> Condition, class Then>
  IfChain else_if(Condition condition, Then&& then) && {  // NOLINT(modernize-use-nodiscard)
    const TracedOperand operand = traced_operand(condition);
    return IfChain(trace_else(end_, &operand, [&] { run_body(then); }));
  }

  template <class Else>
  void else_(Else&& otherwise) && {
    trace_else(end_, nullptr, [&] { run_body(otherwise); });
  }

 private:
  ChainEnd end_;
};

}  // namespace detail::inline frontend

/// `.else_if(condition, body)` and `.else_(body)` may follow.
template <detail::ConvertsTo<bool> Condition, class Then>
detail::IfChain if_(Condition condition, Then&& then) {
  return detail::IfChain(detail::trace_if(
      detail::traced_operand(condition), [&] { detail::run_body(then); }, nullptr));
}

template <detail::ConvertsTo<bool> Condition, class Then, class Else>
void if_(Condition condition, Then&& then, Else&& otherwise) {
  const auto run_otherwise = [&] { detail::run_body(otherwise); };
  const detail::Body second = run_otherwise;
  detail::trace_if(detail::traced_operand(condition), [&] { detail::run_body(then); }, &second);
}

/// `condition` is a lambda, so that it is evaluated again before each iteration.
template <class Condition, class Body>
void while_(Condition&& condition, Body&& body) {
  static_assert(std::is_invocable_v<Condition&>,
                "onepass: the condition of while_ is a lambda, as in [&] { return n > 0; }");
  if constexpr (std::is_invocable_v<Condition&>) {
    detail::trace_while([&] { return variable_of(Expr<bool>(condition())); },
                        [&] { detail::run_body(body); });
  }
}

/// Calls `body(i)` for `begin <= i < end`. The bounds are read once, and `i` is a copy.
template <detail::Traceable Begin, detail::Traceable End, class Body>
void for_(Begin begin, End end, Body&& body) {
  ONEPASS_TRY_CALL(body(std::declval<detail::Counter<Begin, End>>()));
  detail::for_each_count<Body, Begin, End>(detail::traced_operand(begin),
                                           detail::traced_operand(end), nullptr, body);
}

/// A negative step counts down, for as long as `i > end`.
template <detail::Traceable Begin, detail::Traceable End, detail::Traceable Step, class Body>
void for_(Begin begin, End end, Step step, Body&& body) {
  ONEPASS_TRY_CALL(body(std::declval<detail::Counter<Begin, End, Step>>()));
  const detail::TracedOperand by = detail::traced_operand(step);
  detail::for_each_count<Body, Begin, End, Step>(detail::traced_operand(begin),
                                                 detail::traced_operand(end), &by, body);
}

ONEPASS_API void break_();
ONEPASS_API void continue_();

}  // namespace onepass
