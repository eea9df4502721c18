// Reductions, scans and rolling windows, with NumPy's names, axis rules and result types.
#pragma once

#include <onepass/array.hpp>
#include <onepass/detail/apply.hpp>
#include <onepass/detail/fold.hpp>

namespace onepass {

namespace detail::inline frontend {

struct Spread {
  /// Keeps `{0}`, which is a list of axes, from converting to this type too.
  struct ByNameOnly {
  } by_name_only{};
  /// The sum of squares is divided by the number of elements minus `ddof`.
  std::int64_t ddof = 0;
};

ONEPASS_API Array<> make_reduction(Fold fold, const ArrayBase& array, const Axes& axes,
                                   KeepDims keep, Spread spread = {});
ONEPASS_API Array<> make_scan(Fold fold, const ArrayBase& array, std::optional<std::int64_t> axis);
ONEPASS_API Array<> make_rolling(Fold fold, const ArrayBase& array, std::int64_t window,
                                 std::int64_t axis, Spread spread = {});

template <Fold fold, class T>
auto folded(Array<> result) {
  static_assert(!needs_order(fold) || !Complex<T>,
                "onepass: complex numbers have no order; use real, imag or abs first");
  constexpr bool is_fixed = result_of(fold, DType::int8) == result_of(fold, DType::float32);
  if constexpr (!std::is_void_v<T>) {
    return Array<TypeOf<result_of(fold, dtype_of<T>)>>(std::move(handle_of(result)));
  } else if constexpr (is_fixed) {
    return Array<TypeOf<result_of(fold, DType::int8)>>(std::move(handle_of(result)));
  } else {
    return result;
  }
}

}  // namespace detail::inline frontend

// Each reduction takes one axis or several in braces, and reduces all axes if none is given.
// `keepdims` may follow.
#define ONEPASS_REDUCTION(name)                                              \
  template <class T>                                                         \
  [[nodiscard]] auto name(const Array<T>& array, const detail::Axes& axes,   \
                          detail::KeepDims keep = {}) {                      \
    return detail::folded<detail::Fold::name, T>(                            \
        detail::make_reduction(detail::Fold::name, array, axes, keep));      \
  }                                                                          \
  template <class T, std::same_as<detail::KeepDims> Keep = detail::KeepDims> \
  [[nodiscard]] auto name(const Array<T>& array, Keep keep = {}) {           \
    return name(array, detail::Axes::all(), keep);                           \
  }

// `var` and `stddev` also take `{.ddof = 1}` as their last argument.
#define ONEPASS_SPREAD(name)                                                                      \
  ONEPASS_REDUCTION(name)                                                                         \
  template <class T>                                                                              \
  [[nodiscard]] auto name(const Array<T>& array, const detail::Axes& axes, detail::KeepDims keep, \
                          detail::Spread spread) {                                                \
    return detail::folded<detail::Fold::name, T>(                                                 \
        detail::make_reduction(detail::Fold::name, array, axes, keep, spread));                   \
  }                                                                                               \
  template <class T>                                                                              \
  [[nodiscard]] auto name(const Array<T>& array, const detail::Axes& axes,                        \
                          detail::Spread spread) {                                                \
    return name(array, axes, {}, spread);                                                         \
  }                                                                                               \
  template <class T, std::same_as<detail::KeepDims> Keep>                                         \
  [[nodiscard]] auto name(const Array<T>& array, Keep keep, detail::Spread spread) {              \
    return name(array, detail::Axes::all(), keep, spread);                                        \
  }                                                                                               \
  template <class T>                                                                              \
  [[nodiscard]] auto name(const Array<T>& array, detail::Spread spread) {                         \
    return name(array, detail::Axes::all(), {}, spread);                                          \
  }

ONEPASS_REDUCTION(sum)
ONEPASS_REDUCTION(prod)
ONEPASS_REDUCTION(min)
ONEPASS_REDUCTION(max)
ONEPASS_REDUCTION(mean)
ONEPASS_SPREAD(var)
ONEPASS_SPREAD(stddev)
ONEPASS_REDUCTION(argmin)
ONEPASS_REDUCTION(argmax)
ONEPASS_REDUCTION(any)
ONEPASS_REDUCTION(all)
ONEPASS_REDUCTION(count_nonzero)
ONEPASS_REDUCTION(nansum)
ONEPASS_REDUCTION(nanmin)
ONEPASS_REDUCTION(nanmax)
ONEPASS_REDUCTION(nanmean)

// Without an axis, the array is flattened first.
#define ONEPASS_SCAN(name, fold)                                             \
  template <class T>                                                         \
  [[nodiscard]] auto name(const Array<T>& array,                             \
                          std::optional<std::int64_t> axis = std::nullopt) { \
    return detail::folded<detail::Fold::fold, T>(                            \
        detail::make_scan(detail::Fold::fold, array, axis));                 \
  }

ONEPASS_SCAN(cumsum, sum)
ONEPASS_SCAN(cumprod, prod)

// One result for each whole window, so the axis becomes `window - 1` shorter.
#define ONEPASS_ROLLING(name, fold)                                                             \
  template <class T>                                                                            \
  [[nodiscard]] auto name(const Array<T>& array, std::int64_t window, std::int64_t axis = -1) { \
    return detail::folded<detail::Fold::fold, T>(                                               \
        detail::make_rolling(detail::Fold::fold, array, window, axis));                         \
  }

ONEPASS_ROLLING(rolling_min, min)
ONEPASS_ROLLING(rolling_max, max)
ONEPASS_ROLLING(rolling_sum, sum)
ONEPASS_ROLLING(rolling_mean, mean)
ONEPASS_ROLLING(rolling_stddev, stddev)

#undef ONEPASS_REDUCTION
#undef ONEPASS_SPREAD
#undef ONEPASS_SCAN
#undef ONEPASS_ROLLING

template <class T>
[[nodiscard]] auto rolling_stddev(const Array<T>& array, std::int64_t window, std::int64_t axis,
                                  detail::Spread spread) {
  return detail::folded<detail::Fold::stddev, T>(
      detail::make_rolling(detail::Fold::stddev, array, window, axis, spread));
}

template <class T>
[[nodiscard]] auto rolling_stddev(const Array<T>& array, std::int64_t window,
                                  detail::Spread spread) {
  return rolling_stddev(array, window, -1, spread);
}

template <class A, class B>
  requires detail::TracedOperands<A, B> || (detail::AnyArray<A> && detail::AnyArray<B>)
void min(A, B) = delete;  // For two numbers or arrays, use minimum(a, b).

template <class A, class B>
  requires detail::TracedOperands<A, B> || (detail::AnyArray<A> && detail::AnyArray<B>)
void max(A, B) = delete;  // For two numbers or arrays, use maximum(a, b).

}  // namespace onepass
