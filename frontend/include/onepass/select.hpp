// Finding, counting and ordering elements, by NumPy's rules. These evaluate their arguments at
// once.
#pragma once

#include <cstdint>
#include <onepass/array.hpp>
#include <optional>

namespace onepass {

namespace detail::inline frontend {

struct BinOptions {
  /// Keeps `{4}`, which looks like weights, from converting to this type.
  struct ByNameOnly {
  } by_name_only{};
  /// The least number of bins.
  std::int64_t minlength = 0;
};

enum class Sorted : std::uint8_t { values, positions };

ONEPASS_API NodePtr find_nonzero(const ArrayBase& array);
ONEPASS_API NodePtr make_compressed(const ArrayBase& condition, const ArrayBase& array,
                                    std::optional<std::int64_t> axis);
/// Without weights, it counts.
ONEPASS_API NodePtr fill_bins(const ArrayBase& array, const ArrayBase* weights,
                              std::int64_t minlength);
ONEPASS_API NodePtr sort_along(const ArrayBase& array, std::int64_t axis, Sorted wanted);

template <class T>
NodePtr binned(const Array<T>& array, const ArrayBase* weights, const BinOptions& options) {
  static_assert(std::is_void_v<T> || std::is_integral_v<T>,
                "onepass: bincount takes integers; convert with astype first");
  return fill_bins(array, weights, options.minlength);
}

template <class T>
NodePtr sorted(const Array<T>& array, std::int64_t axis, Sorted wanted) {
  static_assert(!Complex<T>, "onepass: complex numbers have no order; use real, imag or abs first");
  return sort_along(array, axis, wanted);
}

}  // namespace detail::inline frontend

/// The row-major positions of the elements that are not 0, in rising order.
template <class T>
[[nodiscard]] Array<std::int64_t> flatnonzero(const Array<T>& array) {
  return Array<std::int64_t>(detail::find_nonzero(array));
}

/// The slices along the axis for which the condition is not 0, or the elements of the flattened
/// array if no axis is given. The condition has one axis, with an element for each of those.
template <class C, class T>
[[nodiscard]] Array<T> compress(const Array<C>& condition, const Array<T>& array,
                                std::optional<std::int64_t> axis = std::nullopt) {
  return {detail::make_compressed(condition, array, axis), tag_of(array)};
}

/// How often each of 0, 1, 2, ... occurs, up to the greatest value. `{.minlength = n}` gives at
/// least `n` bins.
template <class T>
[[nodiscard]] Array<std::int64_t> bincount(const Array<T>& array,
                                           const detail::BinOptions& options = {}) {
  return Array<std::int64_t>(detail::binned(array, nullptr, options));
}

/// The sum of the weights in each bin. It does not depend on the number of threads.
template <class T, class W>
[[nodiscard]] Array<double> bincount(const Array<T>& array, const Array<W>& weights,
                                     const detail::BinOptions& options = {}) {
  static_assert(!detail::Complex<W>,
                "onepass: bincount takes real weights; use real, imag or abs first");
  return Array<double>(detail::binned(array, &weights, options));
}

/// Sorts in ascending order along the axis, with NaN last. Equal elements, such as 0 and -0, keep
/// their order. The host does the work, even for an array on a GPU.
template <class T>
[[nodiscard]] Array<T> sort(const Array<T>& array, std::int64_t axis = -1) {
  return {detail::sorted(array, axis, detail::Sorted::values), tag_of(array)};
}

/// The positions along the axis that `sort` takes its elements from.
template <class T>
[[nodiscard]] Array<std::int64_t> argsort(const Array<T>& array, std::int64_t axis = -1) {
  return Array<std::int64_t>(detail::sorted(array, axis, detail::Sorted::positions));
}

}  // namespace onepass
