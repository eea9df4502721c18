// The table of NumPy's functions that give one array. Each row makes a public function, declares
// the library's code for it, which works on `Array<>`, and makes it a function of formulas.
//
// A row has the name, the `Gives` rule for the result's element type, and the parameters:
//
//   array(x)              an array, a number or numbers in braces; at least one must be an array
//   real(x)               the same, but not complex
//   required(T, p)
//   optional(T, p, v)     v is the default
//   named(T, p, v)        a field of the last argument, as in `{.p = v}`
//
// The rows of PLAIN have no named parameters. Those of REDUCTION also take axes and `keepdims`.
#pragma once

#include <onepass/detail/apply.hpp>
#include <onepass/detail/fold.hpp>

// clang-format off
#define ONEPASS_ARRAY_FUNCTIONS(PLAIN, WITH_OPTIONS, REDUCTION)                                    \
  /* New arrays of the same shape and type, on the same target. */                                 \
  PLAIN(zeros_like, same, array(x))                                                                \
  PLAIN(empty_like, same, array(x))                                                                \
  PLAIN(ones_like, same, array(x))                                                                 \
  PLAIN(full_like, same, array(x), required(Operand, fill_value))                                  \
                                                                                                   \
  /* The same elements in another arrangement. */                                                  \
  PLAIN(reshape, same, array(x), required(Shape, shape))                                           \
  PLAIN(ravel, same, array(x))                                                                     \
  PLAIN(squeeze, same, array(x), optional(Axes, axis, std::nullopt))                               \
  PLAIN(expand_dims, same, array(x), optional(Axes, axis, 0))                                      \
  PLAIN(permute_dims, same, array(x), optional(Axes, axes, std::nullopt))                          \
  PLAIN(moveaxis, same, array(x), required(Axes, source), required(Axes, destination))             \
  PLAIN(swapaxes, same, array(x), required(Int, axis1), required(Int, axis2))                      \
  PLAIN(matrix_transpose, same, array(x))                                                          \
  PLAIN(flip, same, array(x), optional(Axes, axis, std::nullopt))                                  \
  PLAIN(tile, same, array(x), required(Shape, reps))                                               \
  PLAIN(repeat, same, array(x), required(Operand, repeats), optional(MaybeInt, axis, {}))          \
  PLAIN(take_along_axis, same, array(x), real(indices), optional(MaybeInt, axis, -1))              \
                                                                                                   \
  /* Matrices and vectors. */                                                                      \
  PLAIN(tril, same, array(x), optional(Int, k, 0))                                                 \
  PLAIN(triu, same, array(x), optional(Int, k, 0))                                                 \
  PLAIN(diag, same, array(x), optional(Int, k, 0))                                                 \
  PLAIN(diagonal, same, array(x),                                                                  \
        optional(Int, offset, 0), optional(Int, axis1, 0), optional(Int, axis2, 1))                \
  PLAIN(trace, sum, array(x),                                                                      \
        optional(Int, offset, 0), optional(Int, axis1, 0), optional(Int, axis2, 1))                \
  PLAIN(cross, common, array(a), array(b), optional(Int, axis, -1))                                \
  REDUCTION(vector_norm, magnitude, array(x), named(double, ord, 2))                               \
                                                                                                   \
  /* Sorting and selecting by rank. Equal elements keep their order, and NaN comes last. */        \
  WITH_OPTIONS(sort, same, real(x), optional(MaybeInt, axis, -1), named(bool, descending, false))  \
  WITH_OPTIONS(argsort, index, real(x), optional(MaybeInt, axis, -1),                              \
               named(bool, descending, false))                                                     \
  PLAIN(partition, same, real(x), required(Shape, kth), optional(MaybeInt, axis, -1))              \
  PLAIN(argpartition, index, real(x), required(Shape, kth), optional(MaybeInt, axis, -1))          \
  REDUCTION(median, inexact, real(x))                                                              \
  REDUCTION(nanmedian, inexact, real(x))                                                           \
  REDUCTION(quantile, inexact, real(x), required(Operand, q), named(Word, method, "linear"))       \
  REDUCTION(nanquantile, inexact, real(x), required(Operand, q), named(Word, method, "linear"))    \
  REDUCTION(percentile, inexact, real(x), required(Operand, q), named(Word, method, "linear"))     \
  REDUCTION(nanpercentile, inexact, real(x), required(Operand, q), named(Word, method, "linear"))  \
                                                                                                   \
  /* Searching. */                                                                                 \
  WITH_OPTIONS(searchsorted, index, real(a), real(v), optional(Word, side, "left"),                \
               named(Operand, sorter, {}))                                                         \
  WITH_OPTIONS(digitize, index, real(x), real(bins), named(bool, right, false))                    \
  WITH_OPTIONS(isin, truth, array(element), array(test_elements), named(bool, invert, false))      \
  WITH_OPTIONS(interp, precise, real(x), real(xp), array(fp),                                      \
               named(Operand, left, {}), named(Operand, right, {}), named(Operand, period, {}))    \
  WITH_OPTIONS(unique, same, array(x), named(bool, equal_nan, true))                               \
  PLAIN(unique_values, same, array(x))                                                             \
                                                                                                   \
  /* Statistics. */                                                                                \
  REDUCTION(ptp, same, real(x))                                                                    \
  REDUCTION(average, inexact, array(x), named(Operand, weights, {}))                               \
  REDUCTION(nanprod, sum, array(x))                                                                \
  REDUCTION(nanvar, magnitude, array(x), named(Int, ddof, 0))                                      \
  REDUCTION(nanstd, magnitude, array(x), named(Int, ddof, 0))                                      \
  REDUCTION(nanargmin, index, real(x))                                                             \
  REDUCTION(nanargmax, index, real(x))                                                             \
  WITH_OPTIONS(cov, precise, array(m), optional(Operand, y, {}),                                   \
               named(bool, rowvar, true), named(bool, bias, false), named(MaybeInt, ddof, {}),     \
               named(Operand, fweights, {}), named(Operand, aweights, {}))                         \
  WITH_OPTIONS(corrcoef, precise, array(x), optional(Operand, y, {}), named(bool, rowvar, true))   \
                                                                                                   \
  /* Scans. Without an axis, the array is flattened first. */                                      \
  PLAIN(cummin, same, real(x), optional(MaybeInt, axis, {}))                                       \
  PLAIN(cummax, same, real(x), optional(MaybeInt, axis, {}))                                       \
  PLAIN(nancumsum, sum, array(x), optional(MaybeInt, axis, {}))                                    \
  PLAIN(nancumprod, sum, array(x), optional(MaybeInt, axis, {}))                                   \
  WITH_OPTIONS(cumulative_sum, sum, array(x), optional(MaybeInt, axis, {}),                        \
               named(bool, include_initial, false))                                                \
  WITH_OPTIONS(cumulative_prod, sum, array(x), optional(MaybeInt, axis, {}),                       \
               named(bool, include_initial, false))                                                \
                                                                                                   \
  /* Differences, integrals and polynomials. */                                                    \
  WITH_OPTIONS(diff, same, array(x), optional(Int, n, 1), optional(Int, axis, -1),                 \
               named(Operand, prepend, {}), named(Operand, append, {}))                            \
  WITH_OPTIONS(gradient, inexact, array(f), optional(Operand, spacing, {}),                        \
               named(Axes, axis, std::nullopt), named(Int, edge_order, 1))                         \
  WITH_OPTIONS(trapezoid, inexact, array(y), optional(Operand, x, {}),                             \
               named(double, dx, 1), named(Int, axis, -1))                                         \
  PLAIN(convolve, common, array(a), array(v), optional(Word, mode, "full"))                        \
  PLAIN(correlate, common, array(a), array(v), optional(Word, mode, "valid"))                      \
  PLAIN(polyval, common, array(p), array(x))                                                       \
                                                                                                   \
  /* Rounding errors and special values. */                                                        \
  WITH_OPTIONS(isclose, truth, array(a), array(b),                                                 \
               named(double, rtol, 1e-5), named(double, atol, 1e-8), named(bool, equal_nan, false))\
  WITH_OPTIONS(allclose, truth, array(a), array(b),                                                \
               named(double, rtol, 1e-5), named(double, atol, 1e-8), named(bool, equal_nan, false))\
  WITH_OPTIONS(array_equal, truth, array(a), array(b), named(bool, equal_nan, false))              \
  WITH_OPTIONS(nan_to_num, same, array(x),                                                         \
               named(double, nan, 0), named(Operand, posinf, {}), named(Operand, neginf, {}))
// clang-format on

// ONEPASS_EACH(M, a(x), b(y)) is M_a(x) M_b(y). Each `M` for a list puts a comma before its item,
// and ONEPASS_LIST drops the first.
#define ONEPASS_EACH(M, p, ...) M##_##p __VA_OPT__(ONEPASS_EACH_2(M, __VA_ARGS__))
#define ONEPASS_EACH_2(M, p, ...) M##_##p __VA_OPT__(ONEPASS_EACH_3(M, __VA_ARGS__))
#define ONEPASS_EACH_3(M, p, ...) M##_##p __VA_OPT__(ONEPASS_EACH_4(M, __VA_ARGS__))
#define ONEPASS_EACH_4(M, p, ...) M##_##p __VA_OPT__(ONEPASS_EACH_5(M, __VA_ARGS__))
#define ONEPASS_EACH_5(M, p, ...) M##_##p __VA_OPT__(ONEPASS_EACH_6(M, __VA_ARGS__))
#define ONEPASS_EACH_6(M, p, ...) M##_##p __VA_OPT__(M##_##__VA_ARGS__)
#define ONEPASS_LIST(M, ...) ONEPASS_AFTER_COMMA(ONEPASS_EACH(M, __VA_ARGS__))
#define ONEPASS_AFTER_COMMA(...) ONEPASS_BUT_FIRST(__VA_ARGS__)
#define ONEPASS_BUT_FIRST(first, ...) __VA_ARGS__

namespace onepass::detail::inline frontend {

/// The element type of a result.
enum class Gives : std::uint8_t {
  /// That of the first array.
  same,
  /// The smallest that all the arrays widen to, but no half.
  common,
  /// That of the first array's `sum`.
  sum,
  /// That of the first array, but `double` for integers and `float` for halves.
  inexact,
  /// The same, but real.
  magnitude,
  /// `double`, or its complex number if an array is complex.
  precise,
  index,
  truth,
};

constexpr DType result_of(Gives rule, std::initializer_list<DType> types) {
  const DType first = *types.begin();
  switch (rule) {
    case Gives::same: return first;
    case Gives::common: return computed_type(common_type(types));
    case Gives::sum: return result_of(Fold::sum, first);
    case Gives::inexact: return result_of(Fold::mean, first);
    case Gives::magnitude: return result_of(Fold::var, first);
    case Gives::precise: return is_complex(common_type(types)) ? DType::complex128 : DType::float64;
    case Gives::index: return DType::int64;
    case Gives::truth: break;
  }
  return DType::bool_;
}

/// An argument that may be an array, a number or several in braces, and may be left out. Its
/// constructors are templates, and take no `initializer_list`, or g++ 12 would let options such as
/// `{.density = true}` convert to it.
class ONEPASS_API Operand {
 public:
  Operand() = default;
  Operand(const AnyArray auto& array) { hold(array, Kind::array); }
  template <class T>
    requires Number<T> || std::same_as<T, Scalar>
  Operand(T number) : kind_(Kind::number), number_(number) {}
  template <Real... T>
    requires(sizeof...(T) > 1)
  Operand(T... numbers) {
    using Item = std::conditional_t<(std::is_integral_v<T> && ...), std::int64_t, double>;
    hold(Array<Item>{exactly<Item>("a list", numbers)...}, Kind::list);
  }

  explicit operator bool() const { return node_.get() != nullptr || kind_ == Kind::number; }
  /// A number gives an array with no axes. Like a list, it is on the default target.
  Array<> operator*() const;
  /// Null for an array.
  [[nodiscard]] const Scalar* number() const { return kind_ == Kind::number ? &number_ : nullptr; }

 private:
  friend class TargetOf;
  enum class Kind : std::uint8_t { array, list, number };

  void hold(const ArrayBase& array, Kind kind);

  NodePtr node_;
  Tag tag_ = Tag::none;
  Kind kind_ = Kind::array;
  Scalar number_;
};

/// While one lives, the thread's default target is that of these arrays. So the constants and
/// ranges that a function makes for itself do not draw its work to another target or stream.
class ONEPASS_API TargetOf {
 public:
  explicit TargetOf(std::initializer_list<Operand> operands);
  TargetOf(const TargetOf&) = delete;
  TargetOf& operator=(const TargetOf&) = delete;
  ~TargetOf();

 private:
  Target target_;
  const Target* outer_;
};

/// Numbers in braces are an `Operand`, and count as a `double` for the result's type.
template <class X>
using TypeForRule = std::conditional_t<std::is_same_v<X, Operand>, double, X>;

/// The result of a row's function on operands of types `X`, with the type that C++ can know.
template <Gives rule, class... X>
auto typed_result(const Array<>& result) {
  constexpr bool has_own_type = rule == Gives::index || rule == Gives::truth;
  constexpr bool reads_all = rule == Gives::common || rule == Gives::precise;
  constexpr std::array is_inferred{InferredArray<X>...};
  if constexpr (!has_own_type && (reads_all ? (InferredArray<X> || ...) : is_inferred[0])) {
    return result;
  } else {
    return result.astype<TypeOf<result_of(rule, {static_dtype<X>()...})>>();
  }
}

/// The library's code for the rows, and the types of their parameters.
namespace numpy {

using Int = std::int64_t;
using MaybeInt = std::optional<std::int64_t>;
/// One of the few strings that NumPy takes there.
using Word = std::string_view;
using frontend::Axes;
using frontend::KeepDims;
using frontend::Operand;
using onepass::Shape;

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define ONEPASS_UNTYPED_array(x) , const Array<>& x
#define ONEPASS_UNTYPED_real(x) , const Array<>& x
#define ONEPASS_UNTYPED_required(T, p) , const T& p
#define ONEPASS_UNTYPED_optional(T, p, value) , const T& p
#define ONEPASS_UNTYPED_named(T, p, value) , const T& p

#define ONEPASS_DECLARE(name, rule, ...) \
  ONEPASS_API Array<> name(ONEPASS_LIST(ONEPASS_UNTYPED, __VA_ARGS__));
#define ONEPASS_DECLARE_REDUCTION(name, rule, ...)                                       \
  ONEPASS_API Array<> name(ONEPASS_LIST(ONEPASS_UNTYPED, __VA_ARGS__), const Axes& axis, \
                           KeepDims keep);
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

ONEPASS_ARRAY_FUNCTIONS(ONEPASS_DECLARE, ONEPASS_DECLARE, ONEPASS_DECLARE_REDUCTION)

}  // namespace numpy
}  // namespace onepass::detail::inline frontend
