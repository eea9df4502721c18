// What the threads of a warp or a block compute together. A warp is 32 consecutive threads of a
// block. All its threads that have not called `return_` must reach the same call, and only they
// take part.
#pragma once

#include <cstdint>
#include <onepass/control.hpp>
#include <onepass/vec.hpp>

namespace onepass {

namespace detail::inline frontend {

enum class Shuffle : std::uint8_t { index, up, down, butterfly };
enum class Vote : std::uint8_t { ballot, any, all };

struct ScanOptions {
  /// Leaves out the thread's own value.
  bool exclusive = false;
};

ONEPASS_API Traced trace_lane();
ONEPASS_API Traced trace_shuffle(Shuffle kind, const TracedOperand& value,
                                 const TracedOperand& lane);
ONEPASS_API Traced trace_vote(Vote kind, const TracedOperand& condition);
/// `scope` is `warp_reduce` or `block_reduce`, and `op` is `add`, `minimum` or `maximum`.
ONEPASS_API Traced trace_reduce(Op scope, Op op, const TracedOperand& value);
ONEPASS_API Traced trace_scan(const TracedOperand& value, ScanOptions options);

template <class X>
concept TracedReal = Traceable<X> && !is_complex(traced_dtype<X>());

template <class X>
using ExprOf = Expr<TypeOf<traced_dtype<X>()>>;

/// As with `+`, a bool or a narrow integer is added as an `int`.
template <class X>
using SumOf = Expr<TypeOf<promoted(traced_dtype<X>())>>;

template <class X>
concept TracedCompound = Compound<Plain<X>>;

/// `x` with each field replaced by what `change` makes of it.
template <class X, class Change>
Expr<Plain<X>> with_each_field(const X& x, const Change& change) {
  Expr<Plain<X>> result = x;
  for_each_field<Plain<X>>([&](auto& field) { field = change(field); }, result);
  return result;
}

}  // namespace detail::inline frontend

/// The thread's place in its warp, from 0 to 31.
[[nodiscard]] inline Expr<std::int64_t> lane_id() {
  return Expr<std::int64_t>(detail::trace_lane());
}

// Each gives the `x` of another lane: of `lane` modulo 32, or of the thread's own lane minus, plus
// or xor `lane`. If that lane does not exist or has returned, it gives the thread's own `x`.
#define ONEPASS_SHUFFLE(name, kind)                                                          \
  template <detail::Traceable X, detail::TracedInteger Lane>                                 \
  [[nodiscard]] detail::ExprOf<X> name(X x, Lane lane) {                                     \
    return detail::ExprOf<X>(detail::trace_shuffle(                                          \
        detail::Shuffle::kind, detail::traced_operand(x), detail::traced_operand(lane)));    \
  }                                                                                          \
  template <detail::TracedCompound X, detail::TracedInteger Lane>                            \
  [[nodiscard]] auto name(const X& x, Lane lane) {                                           \
    return detail::with_each_field(x, [&](const auto& field) { return name(field, lane); }); \
  }
ONEPASS_SHUFFLE(shuffle, index)
ONEPASS_SHUFFLE(shuffle_up, up)
ONEPASS_SHUFFLE(shuffle_down, down)
ONEPASS_SHUFFLE(shuffle_xor, butterfly)
#undef ONEPASS_SHUFFLE

// A ballot has bit `i` set if the condition holds in lane `i`.
#define ONEPASS_VOTE(name, kind, Result)                                            \
  template <detail::ConvertsTo<bool> Condition>                                     \
  [[nodiscard]] Expr<Result> name(Condition condition) {                            \
    return Expr<Result>(                                                            \
        detail::trace_vote(detail::Vote::kind, detail::traced_operand(condition))); \
  }
ONEPASS_VOTE(ballot, ballot, std::uint32_t)
ONEPASS_VOTE(warp_any, any, bool)
ONEPASS_VOTE(warp_all, all, bool)
#undef ONEPASS_VOTE

// Every thread gets the result. Sums take the same order on all targets, and NaN wins a minimum or
// maximum. Those over a block also do what `sync_threads` does.
#define ONEPASS_REDUCE(name, scope, op, Operand, Result)                                     \
  template <detail::Operand X>                                                               \
  [[nodiscard]] detail::Result<X> name(X x) {                                                \
    return detail::Result<X>(                                                                \
        detail::trace_reduce(detail::Op::scope, detail::Op::op, detail::traced_operand(x))); \
  }                                                                                          \
  template <detail::AnyTensor X>                                                             \
  [[nodiscard]] auto name(const X& x) {                                                      \
    return detail::map_items([](const auto& element) { return name(element); }, x);          \
  }
ONEPASS_REDUCE(warp_sum, warp_reduce, add, Traceable, SumOf)
ONEPASS_REDUCE(warp_min, warp_reduce, minimum, TracedReal, ExprOf)
ONEPASS_REDUCE(warp_max, warp_reduce, maximum, TracedReal, ExprOf)
ONEPASS_REDUCE(block_sum, block_reduce, add, Traceable, SumOf)
ONEPASS_REDUCE(block_min, block_reduce, minimum, TracedReal, ExprOf)
ONEPASS_REDUCE(block_max, block_reduce, maximum, TracedReal, ExprOf)
#undef ONEPASS_REDUCE

/// The sum of `x` over the block's threads up to this one, or with `{.exclusive = true}` over those
/// before it. It also does what `sync_threads` does.
template <detail::Traceable X>
[[nodiscard]] detail::SumOf<X> block_scan(X x, detail::ScanOptions options = {}) {
  return detail::SumOf<X>(detail::trace_scan(detail::traced_operand(x), options));
}

template <detail::AnyTensor X>
[[nodiscard]] auto block_scan(const X& x, detail::ScanOptions options = {}) {
  return detail::map_items([&](const auto& element) { return block_scan(element, options); }, x);
}

/// Waits for the other lanes of the warp, and lets each see what the others have written.
ONEPASS_API void sync_warp();

}  // namespace onepass
