// The same elements in another arrangement. Slices, `reshape` and `transpose` are members of
// `Array`.
#pragma once

#include <initializer_list>
#include <onepass/detail/apply.hpp>
#include <tuple>
#include <vector>

namespace onepass {

/// What `pad` puts beside `1 2 3`.
enum class PadMode : std::uint8_t {
  /// `0 0 | 1 2 3 | 0 0`
  constant,
  /// `1 1 | 1 2 3 | 3 3`
  edge,
  /// `3 2 | 1 2 3 | 2 1`
  reflect,
  /// `2 1 | 1 2 3 | 3 2`
  symmetric,
  /// `2 3 | 1 2 3 | 1 2`
  wrap,
};

struct PadOptions {
  PadMode mode = PadMode::constant;
  /// The number for `PadMode::constant`.
  detail::Scalar value{};
};

namespace detail::inline frontend {

/// One width for all sides, `{before, after}` for all axes, or such a pair for each axis.
struct PadWidths {
  struct Pair {
    Pair(Integer auto before, Integer auto after)
        : before(as_index(before)), after(as_index(after)) {}

    std::int64_t before;
    std::int64_t after;
  };

  PadWidths(Integer auto width) : PadWidths(width, width) {}
  PadWidths(Integer auto before, Integer auto after) : pairs(1, Pair(before, after)) {}
  PadWidths(std::initializer_list<Pair> by_axis) : pairs(by_axis) {}
  template <Integer T>
  PadWidths(const std::vector<std::pair<T, T>>& by_axis) {
    for (const auto& [before, after] : by_axis) pairs.emplace_back(before, after);
  }

  std::vector<Pair> pairs;
};

ONEPASS_API NodePtr make_roll(const ArrayBase& array, const Axes& shifts, const Axes& axes);
ONEPASS_API NodePtr make_pad(const ArrayBase& array, const PadWidths& widths, PadOptions options);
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

/// A number of sections, or in braces or a vector the positions between them.
struct Cuts {
  Cuts(Integer auto parts) : parts(as_index(parts)) {}
  template <Integer T>
  Cuts(std::initializer_list<T> positions) : positions(positions.begin(), positions.end()) {}
  template <Integer T>
  Cuts(const std::vector<T>& positions) : positions(positions.begin(), positions.end()) {}

  std::optional<std::int64_t> parts;
  std::vector<std::int64_t> positions;
};

namespace numpy {

ONEPASS_API std::vector<Array<>> parts_of(const Array<>& x, const Cuts& cuts, std::int64_t axis,
                                          bool must_be_equal);
ONEPASS_API std::vector<Array<>> slices_of(const Array<>& x, std::int64_t axis);
ONEPASS_API Shape common_shape(std::string_view function, std::span<const Shape> shapes);
ONEPASS_API std::vector<Array<>> broadcast_together(const std::vector<Array<>>& arrays);
ONEPASS_API std::vector<Array<>> grids_of(const std::vector<Array<>>& coordinates,
                                          std::string_view indexing);

}  // namespace numpy

template <class T>
std::vector<Array<T>> retyped_list(const std::vector<Array<>>& arrays) {
  std::vector<Array<T>> typed;
  typed.reserve(arrays.size());
  for (const ArrayBase& array : arrays) typed.push_back(retyped<T>(array));
  return typed;
}

template <class... T>
std::tuple<Array<T>...> retyped_tuple(const std::vector<Array<>>& arrays) {
  auto next = [place = arrays.begin()]() mutable -> const Array<>& { return *place++; };
  return {retyped<T>(next())...};
}

}  // namespace detail::inline frontend

/// Repeats the array along new leading axes and axes of length 1, without a copy.
template <class T>
[[nodiscard]] Array<T> broadcast_to(const Array<T>& array, const Shape& shape) {
  return {detail::make_broadcast(array, shape), tag_of(array)};
}

/// The arrays as a tuple, or a vector of them, all with the shape that they broadcast to.
template <class... T>
[[nodiscard]] std::tuple<Array<T>...> broadcast_arrays(const Array<T>&... arrays) {
  return detail::retyped_tuple<T...>(detail::numpy::broadcast_together({arrays...}));
}
template <class T>
[[nodiscard]] std::vector<Array<T>> broadcast_arrays(const std::vector<Array<T>>& arrays) {
  return detail::retyped_list<T>(detail::numpy::broadcast_together({arrays.begin(), arrays.end()}));
}

/// The shape that all of these broadcast to.
template <std::convertible_to<Shape>... More>
[[nodiscard]] Shape broadcast_shapes(const Shape& first = {}, const Shape& second = {},
                                     const Shape& third = {}, const More&... more) {
  return detail::numpy::common_shape(
      "broadcast_shapes", std::array<Shape, 3 + sizeof...(More)>{first, second, third, more...});
}

/// Each coordinate at each point of their grid, without a copy. With "xy", the grid has a row for
/// each `y`, and with "ij" for each `x`.
template <class X, class Y>
[[nodiscard]] auto meshgrid(const Array<X>& x, const Array<Y>& y,
                            std::string_view indexing = "xy") {
  return detail::retyped_tuple<X, Y>(detail::numpy::grids_of({x, y}, indexing));
}
template <class X, class Y, class Z>
[[nodiscard]] auto meshgrid(const Array<X>& x, const Array<Y>& y, const Array<Z>& z,
                            std::string_view indexing = "xy") {
  return detail::retyped_tuple<X, Y, Z>(detail::numpy::grids_of({x, y, z}, indexing));
}
template <class T>
[[nodiscard]] auto meshgrid(const std::vector<Array<T>>& coordinates,
                            std::string_view indexing = "xy") {
  return detail::retyped_list<T>(
      detail::numpy::grids_of({coordinates.begin(), coordinates.end()}, indexing));
}

/// Cuts the axis into so many equal sections, as in `split(a, 3)`, or at the positions in braces.
template <class T>
[[nodiscard]] std::vector<Array<T>> split(const Array<T>& array, const detail::Cuts& cuts,
                                          std::int64_t axis = 0) {
  return detail::retyped_list<T>(detail::numpy::parts_of(array, cuts, axis, true));
}

/// The same, but the first sections may be one longer than the others.
template <class T>
[[nodiscard]] std::vector<Array<T>> array_split(const Array<T>& array, const detail::Cuts& cuts,
                                                std::int64_t axis = 0) {
  return detail::retyped_list<T>(detail::numpy::parts_of(array, cuts, axis, false));
}

/// The slice at each position of the axis, without that axis.
template <class T>
[[nodiscard]] std::vector<Array<T>> unstack(const Array<T>& array, std::int64_t axis = 0) {
  return detail::retyped_list<T>(detail::numpy::slices_of(array, axis));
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

/// The array API standard's name for it.
template <class T>
[[nodiscard]] Array<T> concat(std::initializer_list<Array<T>> arrays, std::int64_t axis = 0) {
  return concatenate(arrays, axis);
}
template <class T = void>
[[nodiscard]] Array<T> concat(const std::vector<Array<T>>& arrays, std::int64_t axis = 0) {
  return concatenate(arrays, axis);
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

/// Moves the elements `shift` places along the axis, and those that fall off its end to its start.
/// Both may be lists in braces. Without an axis, it rolls the flattened array.
template <class T>
[[nodiscard]] Array<T> roll(const Array<T>& array, const detail::Axes& shift,
                            const detail::Axes& axis = detail::Axes::all()) {
  return {detail::make_roll(array, shift, axis), tag_of(array)};
}

/// Adds elements before and after each axis: `pad(a, 1)`, `pad(a, {1, 2})` or, with a pair for each
/// axis, `pad(m, {{0, 0}, {1, 2}})`.
template <class T>
[[nodiscard]] Array<T> pad(const Array<T>& array, const detail::PadWidths& widths,
                           const PadOptions& options = {}) {
  return {detail::make_pad(array, widths, options), tag_of(array)};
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
