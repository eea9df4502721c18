// Finding, counting and ordering elements, by NumPy's rules. Where the result's shape depends on
// values, the arguments are evaluated at once. `sort` and its kin come from
// <onepass/functions.hpp>.
#pragma once

#include <cstdint>
#include <onepass/functions.hpp>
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

ONEPASS_API NodePtr find_nonzero(const ArrayBase& array);
ONEPASS_API NodePtr make_compressed(const ArrayBase& condition, const ArrayBase& array,
                                    std::optional<std::int64_t> axis);
/// Without weights, it counts.
ONEPASS_API NodePtr fill_bins(const ArrayBase& array, const ArrayBase* weights,
                              std::int64_t minlength);

template <class T>
NodePtr binned(const Array<T>& array, const ArrayBase* weights, const BinOptions& options) {
  static_assert(std::is_void_v<T> || std::is_integral_v<T>,
                "onepass: bincount takes integers; convert with astype first");
  return fill_bins(array, weights, options.minlength);
}

template <class T>
struct UniqueAll {
  Array<T> values;
  /// Where each value first occurs in the flattened array.
  Array<std::int64_t> indices;
  /// For each element, the position of its value.
  Array<std::int64_t> inverse_indices;
  Array<std::int64_t> counts;
};

template <class T>
struct UniqueCounts {
  Array<T> values;
  Array<std::int64_t> counts;
};

template <class T>
struct UniqueInverse {
  Array<T> values;
  Array<std::int64_t> inverse_indices;
};

struct TopOptions {
  bool largest = true;
};

namespace numpy {

ONEPASS_API UniqueAll<void> find_unique(const Array<>& x, bool with_indices);
ONEPASS_API std::vector<Array<Int>> coordinates_of_nonzero(const Array<>& x);
ONEPASS_API std::pair<Array<>, Array<>> first_sorted(const Array<>& x, Int k, Int axis,
                                                     bool is_descending);
ONEPASS_API Array<> first_chosen(const std::vector<Array<>>& conditions,
                                 const std::vector<Array<>>& choices, const Operand& otherwise);

}  // namespace numpy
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

/// The sum of the weights in each bin. It does not depend on the number of threads. Integers are
/// added exactly, and rounded once.
template <class T, class W>
[[nodiscard]] Array<double> bincount(const Array<T>& array, const Array<W>& weights,
                                     const detail::BinOptions& options = {}) {
  static_assert(!detail::Complex<W>,
                "onepass: bincount takes real weights; use real, imag or abs first");
  return Array<double>(detail::binned(array, &weights, options));
}

/// For each axis, the coordinates of the elements that are not 0.
template <class T>
[[nodiscard]] std::vector<Array<std::int64_t>> nonzero(const Array<T>& array) {
  return detail::numpy::coordinates_of_nonzero(array);
}

/// The distinct values in rising order, and more about each. No two NaNs are the same value.
template <class T>
[[nodiscard]] detail::UniqueAll<T> unique_all(const Array<T>& array) {
  auto [values, indices, inverse_indices, counts] = detail::numpy::find_unique(array, true);
  return {detail::retyped<T>(values), indices, inverse_indices, counts};
}

template <class T>
[[nodiscard]] detail::UniqueCounts<T> unique_counts(const Array<T>& array) {
  const detail::UniqueAll<void> all = detail::numpy::find_unique(array, false);
  return {detail::retyped<T>(all.values), all.counts};
}

template <class T>
[[nodiscard]] detail::UniqueInverse<T> unique_inverse(const Array<T>& array) {
  const detail::UniqueAll<T> all = unique_all(array);
  return {all.values, all.inverse_indices};
}

/// The `k` greatest elements along the axis and their positions, as a descending `sort` begins.
/// `{.largest = false}` gives the least.
template <class T>
[[nodiscard]] std::pair<Array<T>, Array<std::int64_t>> top_k(const Array<T>& array, std::int64_t k,
                                                             detail::Integer auto axis,
                                                             detail::TopOptions options = {}) {
  const auto [values, positions] = detail::numpy::first_sorted(
      detail::ordered_operand(array), k, detail::as_index(axis), options.largest);
  return {detail::retyped<T>(values), positions.template as<std::int64_t>()};
}

template <class T>
[[nodiscard]] auto top_k(const Array<T>& array, std::int64_t k, detail::TopOptions options = {}) {
  return top_k(array, k, -1, options);
}

/// For each element, the choice that belongs to the first condition that holds, or else
/// `otherwise`.
template <class T>
[[nodiscard]] Array<T> select(const std::vector<Array<>>& conditions,
                              const std::vector<Array<T>>& choices,
                              const detail::Operand& otherwise = {}) {
  return detail::retyped<T>(
      detail::numpy::first_chosen(conditions, {choices.begin(), choices.end()}, otherwise));
}

template <class T>
[[nodiscard]] Array<T> select(const std::vector<Array<>>& conditions,
                              std::initializer_list<Array<T>> choices,
                              const detail::Operand& otherwise = {}) {
  return select(conditions, std::vector(choices), otherwise);
}

/// The same for choices that are numbers.
template <detail::Number T>
[[nodiscard]] Array<T> select(const std::vector<Array<>>& conditions,
                              std::initializer_list<T> choices,
                              const detail::Operand& otherwise = {}) {
  const detail::TargetOf target({conditions.empty() ? detail::Operand() : conditions[0]});
  std::vector<Array<T>> arrays;
  arrays.reserve(choices.size());
  for (const T choice : choices) arrays.push_back(detail::retyped<T>(*detail::Operand(choice)));
  return select(conditions, arrays, otherwise);
}

}  // namespace onepass
