// The op table: everything that the library knows about an operation, as data.
#pragma once

#include <cstdint>
#include <string_view>

// A row is X(name, spelling, operands, typing, traits).

#define ONEPASS_OPERATOR_OPS(X)                                  \
  X(add, "+", 2, arithmetic, commutative | takes_complex)        \
  X(subtract, "-", 2, arithmetic, takes_complex)                 \
  X(multiply, "*", 2, arithmetic, commutative | takes_complex)   \
  X(divide, "/", 2, division, takes_complex | costly)            \
  X(modulo, "%", 2, integer, costly)                             \
  X(negate, "-", 1, arithmetic, takes_complex)                   \
  X(promote, "+", 1, arithmetic, takes_complex | composite)      \
  X(bit_and, "&", 2, bitwise, commutative)                       \
  X(bit_or, "|", 2, bitwise, commutative)                        \
  X(bit_xor, "^", 2, bitwise, commutative)                       \
  X(bit_not, "~", 1, complement, composite)                      \
  X(shift_left, "<<", 2, shift, plain)                           \
  X(shift_right, ">>", 2, shift, plain)                          \
  X(equal, "==", 2, comparison, commutative | takes_complex)     \
  X(not_equal, "!=", 2, comparison, commutative | takes_complex) \
  X(less, "<", 2, comparison, plain)                             \
  X(less_equal, "<=", 2, comparison, plain)                      \
  X(greater, ">", 2, comparison, composite)                      \
  X(greater_equal, ">=", 2, comparison, composite)               \
  X(logical_and, "&&", 2, logical, composite)                    \
  X(logical_or, "||", 2, logical, composite)                     \
  X(logical_not, "!", 1, logical, composite)

#define ONEPASS_NUMPY_OPS(X)                                            \
  X(where, "where", 3, choice, takes_complex)                           \
  X(minimum, "minimum", 2, common, composite)                           \
  X(maximum, "maximum", 2, common, composite)                           \
  X(clip, "clip", 3, common, composite)                                 \
  X(floor_divide, "floor_divide", 2, arithmetic, composite | costly)    \
  X(true_divide, "true_divide", 2, quotient, composite | takes_complex) \
  X(mod, "mod", 2, arithmetic, composite | costly)

// These take no plain numbers alone, since programs have such functions of their own.
#define ONEPASS_LAZY_OPS(X)                                                    \
  X(sign, "sign", 1, arithmetic, composite | takes_complex)                    \
  X(square, "square", 1, arithmetic, composite | takes_complex)                \
  X(reciprocal, "reciprocal", 1, quotient, composite | takes_complex | costly) \
  X(logaddexp, "logaddexp", 2, real, composite | approximate)                  \
  X(logical_xor, "logical_xor", 2, logical, composite)

// Functions of <bit>, which has them for plain numbers. In kernels they take and give `uint32` or
// `uint64`.
#define ONEPASS_BIT_OPS(X)                           \
  X(popcount, "popcount", 1, bit_count, plain)       \
  X(countl_zero, "countl_zero", 1, bit_count, plain) \
  X(countr_zero, "countr_zero", 1, bit_count, plain)

// The functions of <cmath> that the C library computes for the interpreter.
#define ONEPASS_LIBM_OPS(X)                               \
  X(sqrt, "sqrt", 1, real, takes_complex | costly)        \
  X(floor, "floor", 1, real, plain)                       \
  X(ceil, "ceil", 1, real, plain)                         \
  X(trunc, "trunc", 1, real, plain)                       \
  X(round, "round", 1, real, takes_complex)               \
  X(rint, "rint", 1, real, takes_complex)                 \
  X(copysign, "copysign", 2, real, plain)                 \
  X(fma, "fma", 3, real, plain)                           \
  X(fmod, "fmod", 2, real, library)                       \
  X(remainder, "remainder", 2, real, library)             \
  X(nextafter, "nextafter", 2, real, library)             \
  X(logb, "logb", 1, real, library)                       \
  X(exp, "exp", 1, real, approximate | takes_complex)     \
  X(exp2, "exp2", 1, real, approximate)                   \
  X(expm1, "expm1", 1, real, approximate | takes_complex) \
  X(log, "log", 1, real, approximate | takes_complex)     \
  X(log2, "log2", 1, real, approximate | takes_complex)   \
  X(log10, "log10", 1, real, approximate | takes_complex) \
  X(log1p, "log1p", 1, real, approximate | takes_complex) \
  X(pow, "pow", 2, real, approximate | takes_complex)     \
  X(cbrt, "cbrt", 1, real, approximate)                   \
  X(hypot, "hypot", 2, real, approximate)                 \
  X(sin, "sin", 1, real, approximate | takes_complex)     \
  X(cos, "cos", 1, real, approximate | takes_complex)     \
  X(tan, "tan", 1, real, approximate | takes_complex)     \
  X(asin, "asin", 1, real, approximate | takes_complex)   \
  X(acos, "acos", 1, real, approximate | takes_complex)   \
  X(atan, "atan", 1, real, approximate | takes_complex)   \
  X(atan2, "atan2", 2, real, approximate)                 \
  X(sinh, "sinh", 1, real, approximate | takes_complex)   \
  X(cosh, "cosh", 1, real, approximate | takes_complex)   \
  X(tanh, "tanh", 1, real, approximate | takes_complex)   \
  X(asinh, "asinh", 1, real, approximate | takes_complex) \
  X(acosh, "acosh", 1, real, approximate | takes_complex) \
  X(atanh, "atanh", 1, real, approximate | takes_complex) \
  X(erf, "erf", 1, real, approximate)                     \
  X(erfc, "erfc", 1, real, approximate)

// Every op here is a public function of the same name, beside the one of `std`.
#define ONEPASS_STD_OPS(X)                                            \
  ONEPASS_LIBM_OPS(X)                                                 \
  X(abs, "abs", 1, magnitude, takes_complex)                          \
  X(tgamma, "tgamma", 1, real, approximate)                           \
  X(lgamma, "lgamma", 1, real, approximate)                           \
  X(ldexp, "ldexp", 2, scale, library)                                \
  X(scalbn, "scalbn", 2, scale, composite | costly)                   \
  X(scalbln, "scalbln", 2, scale, composite | costly)                 \
  X(fabs, "fabs", 1, real, composite)                                 \
  X(fmin, "fmin", 2, real, composite)                                 \
  X(fmax, "fmax", 2, real, composite)                                 \
  X(fdim, "fdim", 2, real, composite)                                 \
  X(lerp, "lerp", 3, real, composite)                                 \
  X(nearbyint, "nearbyint", 1, real, composite)                       \
  X(lround, "lround", 1, real_to_int64, composite)                    \
  X(llround, "llround", 1, real_to_int64, composite)                  \
  X(lrint, "lrint", 1, real_to_int64, composite)                      \
  X(llrint, "llrint", 1, real_to_int64, composite)                    \
  X(ilogb, "ilogb", 1, real_to_int32, composite | costly)             \
  X(fpclassify, "fpclassify", 1, real_to_int32, composite)            \
  X(isnan, "isnan", 1, real_to_bool, composite | takes_complex)       \
  X(isinf, "isinf", 1, real_to_bool, composite | takes_complex)       \
  X(isfinite, "isfinite", 1, real_to_bool, composite | takes_complex) \
  X(isnormal, "isnormal", 1, real_to_bool, composite)                 \
  X(signbit, "signbit", 1, real_to_bool, composite)                   \
  X(isgreater, "isgreater", 2, real_to_bool, composite)               \
  X(isgreaterequal, "isgreaterequal", 2, real_to_bool, composite)     \
  X(isless, "isless", 2, real_to_bool, composite)                     \
  X(islessequal, "islessequal", 2, real_to_bool, composite)           \
  X(islessgreater, "islessgreater", 2, real_to_bool, composite)       \
  X(isunordered, "isunordered", 2, real_to_bool, composite)           \
  X(real, "real", 1, part, only_complex)                              \
  X(imag, "imag", 1, part, only_complex)                              \
  X(arg, "arg", 1, part, only_complex | costly)                       \
  X(norm, "norm", 1, part, only_complex)                              \
  X(conj, "conj", 1, to_complex, only_complex)                        \
  X(proj, "proj", 1, to_complex, only_complex)                        \
  X(polar, "polar", 2, from_parts, composite | costly)

// What kernels are made of besides arithmetic. docs/architecture.md gives their operands.
#define ONEPASS_STRUCTURE_OPS(X)                        \
  X(cast, "cast", 1, given, takes_complex)              \
  X(bit_cast, "bit_cast", 1, given, plain)              \
  X(make_complex, "make_complex", 2, from_parts, plain) \
  X(constant, "constant", 0, given, plain)              \
  X(parameter, "parameter", 0, given, plain)            \
  X(index, "index", 0, given, plain)                    \
  X(buffer, "buffer", 0, given, plain)                  \
  X(scratch, "scratch", 0, given, plain)                \
  X(word, "word", 0, given, plain)                      \
  X(table, "table", 1, given, plain)                    \
  X(load, "load", 2, given, stateful)                   \
  X(store, "store", 3, none, effect)                    \
  X(variable, "variable", 1, given, stateful)           \
  X(read, "read", 1, given, stateful)                   \
  X(assign, "assign", 2, none, stateful)                \
  X(if_, "if", 1, none, opens)                          \
  X(else_, "else", 0, none, stateful)                   \
  X(loop, "loop", 0, none, opens)                       \
  X(block, "block", 0, none, opens)                     \
  X(end, "end", 0, none, stateful)                      \
  X(leave, "leave", 1, none, stateful)                  \
  X(return_, "return", 0, none, effect)                 \
  X(result, "result", 1, none, effect)                  \
  X(call, "call", 0, given, stateful)

#define ONEPASS_GRID_OPS(X)                               \
  X(thread_index, "thread_index", 0, given, plain)        \
  X(block_index, "block_index", 0, given, plain)          \
  X(lane, "lane", 0, given, plain)                        \
  X(shared, "shared", 0, given, stateful)                 \
  X(local, "local", 0, given, stateful)                   \
  X(replica, "replica", 1, given, stateful)               \
  X(subscript, "subscript", 2, given, plain)              \
  X(assume, "assume", 1, none, effect)                    \
  X(update, "update", 3, given, effect)                   \
  X(barrier, "barrier", 0, none, effect)                  \
  X(fail, "fail", 5, none, effect)                        \
  X(atomic_add, "atomic_add", 3, given, atomic)           \
  X(atomic_and, "atomic_and", 3, given, atomic)           \
  X(atomic_or, "atomic_or", 3, given, atomic)             \
  X(atomic_xor, "atomic_xor", 3, given, atomic)           \
  X(atomic_min, "atomic_min", 3, given, atomic)           \
  X(atomic_max, "atomic_max", 3, given, atomic)           \
  X(atomic_exchange, "atomic_exchange", 3, given, atomic) \
  X(atomic_cas, "atomic_cas", 4, given, atomic)

// What the threads of a warp or a block do together. `lower_warps` writes the last three with the
// others.
#define ONEPASS_WARP_OPS(X)                         \
  X(warp, "warp", 0, given, plain)                  \
  X(shuffle, "shuffle", 2, given, effect)           \
  X(ballot, "ballot", 1, given, effect)             \
  X(warp_barrier, "warp_barrier", 0, none, effect)  \
  X(reconverge, "reconverge", 0, none, effect)      \
  X(fence, "fence", 0, none, effect)                \
  X(warp_reduce, "warp_reduce", 1, given, effect)   \
  X(block_reduce, "block_reduce", 1, given, effect) \
  X(block_scan, "block_scan", 1, given, effect)

// Ops of array graphs, which `ir/graph/graph.hpp` explains, and of the subgroups that share a
// reduction.
#define ONEPASS_ARRAY_OPS(X)                             \
  X(view, "view", 1, given, plain)                       \
  X(take, "take", 2, given, costly)                      \
  X(check, "check", 3, given, plain)                     \
  X(reduce, "reduce", 1, given, plain)                   \
  X(scan, "scan", 1, given, plain)                       \
  X(rolling, "rolling", 1, given, plain)                 \
  X(sort, "sort", 1, given, plain)                       \
  X(argsort, "argsort", 1, given, plain)                 \
  X(sort_by, "sort_by", 2, given, plain)                 \
  X(order_statistic, "order_statistic", 2, given, plain) \
  X(patch, "assign", 2, given, plain)                    \
  X(join, "join", 0, given, plain)                       \
  X(put, "put", 2, given, plain)                         \
  X(add_at, "add_at", 3, given, plain)                   \
  X(invoke, "invoke", 0, given, plain)                   \
  X(argument, "argument", 0, given, plain)               \
  X(exchange, "exchange", 1, given, stateful)            \
  X(first_lane, "first_lane", 1, given, stateful)

#define ONEPASS_OPS(X)    \
  ONEPASS_OPERATOR_OPS(X) \
  ONEPASS_NUMPY_OPS(X)    \
  ONEPASS_LAZY_OPS(X)     \
  ONEPASS_STD_OPS(X)      \
  ONEPASS_BIT_OPS(X)      \
  ONEPASS_STRUCTURE_OPS(X) ONEPASS_GRID_OPS(X) ONEPASS_WARP_OPS(X) ONEPASS_ARRAY_OPS(X)

namespace onepass::detail::inline ir {

/// How the operands' types give the result's; `signature` spells each out.
enum class Typing : std::uint8_t {
  arithmetic,
  division,
  quotient,
  integer,
  bitwise,
  complement,
  shift,
  bit_count,
  comparison,
  logical,
  choice,
  common,
  magnitude,
  real,
  real_to_bool,
  real_to_int32,
  real_to_int64,
  scale,
  part,
  to_complex,
  from_parts,
  given,  ///< The instruction states it.
  none,   ///< There is no result.
};

namespace trait {
inline constexpr unsigned plain = 0;
inline constexpr unsigned commutative = 1U << 0;
/// Written in the IR in terms of other ops, so no emitter sees it.
inline constexpr unsigned composite = 1U << 1;
inline constexpr unsigned takes_complex = 1U << 2;
inline constexpr unsigned only_complex = 1U << 3 | takes_complex;
/// Takes many cycles.
inline constexpr unsigned costly = 1U << 4;
/// A call into the target's maths library.
inline constexpr unsigned library = 1U << 5 | costly;
/// The last bits differ between targets, so it is never folded.
inline constexpr unsigned approximate = 1U << 6 | library;
/// Its place in the code matters: it is never merged or moved.
inline constexpr unsigned stateful = 1U << 7;
/// Seen from outside the function, so never removed.
inline constexpr unsigned effect = 1U << 8 | stateful;
/// Starts a region, which an `end` closes.
inline constexpr unsigned opens = 1U << 9 | stateful;
/// Updates an element in one step, and gives its old value.
inline constexpr unsigned atomic = 1U << 10 | effect;
}  // namespace trait

enum class Op : std::uint8_t {
#define ONEPASS_ROW(name, ...) name,
  ONEPASS_OPS(ONEPASS_ROW)
#undef ONEPASS_ROW
};

struct OpInfo {
  std::string_view name;
  std::string_view spelling;
  int arity;
  Typing typing;
  unsigned traits;
};

namespace trait {
inline constexpr OpInfo op_table[] = {
#define ONEPASS_ROW(name, spelling, arity, typing, traits) \
  {#name, spelling, arity, Typing::typing, traits},
    ONEPASS_OPS(ONEPASS_ROW)
#undef ONEPASS_ROW
};
}  // namespace trait

constexpr const OpInfo& info(Op op) { return trait::op_table[static_cast<int>(op)]; }
constexpr bool has(Op op, unsigned traits) { return (info(op).traits & traits) == traits; }

}  // namespace onepass::detail::inline ir
