// The same elements in another arrangement. Slices, `reshape` and `transpose` are members of
// `Array`.
#pragma once

#include <initializer_list>
#include <onepass/array.hpp>
#include <vector>

namespace onepass {

namespace detail::inline frontend {

ONEPASS_API NodePtr make_broadcast(const ArrayBase& array, const Shape& shape);
ONEPASS_API NodePtr make_windows(const ArrayBase& array, std::int64_t window, std::int64_t axis);
ONEPASS_API Array<> join(std::span<const ArrayBase* const> arrays, std::int64_t axis,
                         bool on_new_axis);
ONEPASS_API NodePtr make_take(const ArrayBase& array, const ArrayBase& indices,
                              std::optional<std::int64_t> axis);

template <class T>
Array<T> join_all(std::span<const Array<T>> arrays, std::int64_t axis, bool on_new_axis) {
  std::vector<const ArrayBase*> bases;
  bases.reserve(arrays.size());
  for (const Array<T>& array : arrays) bases.push_back(&array);
  Array<> joined = join(bases, axis, on_new_axis);
  return {std::move(handle_of(joined)), tag_of(joined)};
}

}  // namespace detail::inline frontend

/// Repeats the array along new leading axes and axes of length 1, without a copy.
template <class T>
[[nodiscard]] Array<T> broadcast_to(const Array<T>& array, const Shape& shape) {
  return {detail::make_broadcast(array, shape), tag_of(array)};
}

/// Every window of `window` consecutive elements along the axis, on a new last axis, without a
/// copy.
template <class T>
[[nodiscard]] Array<T> sliding_window(const Array<T>& array, std::int64_t window,
                                      std::int64_t axis = -1) {
  return {detail::make_windows(array, window, axis), tag_of(array)};
}

/// Joins arrays end to end along an axis that they have.
template <class T>
[[nodiscard]] Array<T> concatenate(std::initializer_list<Array<T>> arrays, std::int64_t axis = 0) {
  return detail::join_all<T>(arrays, axis, false);
}
template <class T = void>
[[nodiscard]] Array<T> concatenate(const std::vector<Array<T>>& arrays, std::int64_t axis = 0) {
  return detail::join_all<T>(arrays, axis, false);
}

/// Joins arrays of one shape along a new axis.
template <class T>
[[nodiscard]] Array<T> stack(std::initializer_list<Array<T>> arrays, std::int64_t axis = 0) {
  return detail::join_all<T>(arrays, axis, true);
}
template <class T = void>
[[nodiscard]] Array<T> stack(const std::vector<Array<T>>& arrays, std::int64_t axis = 0) {
  return detail::join_all<T>(arrays, axis, true);
}

/// The elements at `indices` along the axis, or in the flattened array if no axis is given.
/// Negative indices count from the end. An index out of range raises `IndexError`, unless `where`,
/// `&&` or `||` discards that element.
template <class T, class I>
[[nodiscard]] Array<T> take(const Array<T>& array, const Array<I>& indices,
                            std::optional<std::int64_t> axis = std::nullopt) {
  static_assert(std::is_void_v<I> || detail::Integer<I>,
                "onepass: take needs integer indices; for a mask, use compress");
  return {detail::make_take(array, indices, axis), tag_of(array)};
}

}  // namespace onepass
