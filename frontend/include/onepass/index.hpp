// Indices as in NumPy's square brackets, and lists of axes.
#pragma once

#include <concepts>
#include <cstdint>
#include <onepass/detail/handles.hpp>
#include <onepass/shape.hpp>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace onepass {

namespace detail::inline frontend {

template <class T>
concept Integer = std::integral<T> && !std::is_same_v<T, bool>;

/// A position, or `{}` for "as far as the axis goes".
struct Bound {
  constexpr Bound() = default;
  constexpr Bound(Integer auto position) : position(as_index(position)) {}

  std::optional<std::int64_t> position;
};

struct IndexReader;
struct NewAxis {};
struct Ellipsis {};

enum class KeepDims : bool { no, yes };

/// One axis, several in braces, or all. Negative ones count from the end.
struct Axes {
  Axes(Integer auto... axes) : list(Shape{as_index(axes)...}) {}
  template <Integer T>
  Axes(const std::vector<T>& axes) : list(Shape{}) {
    for (const T axis : axes) list->push_back(as_index(axis));
  }

  Axes(std::nullopt_t /*all*/) {}

  static Axes all() { return std::nullopt; }

  std::optional<Shape> list;
};

}  // namespace detail::inline frontend

/// `start:stop:step`, with `{}` for a bound that Python leaves out.
class slice {  // NOLINT(readability-identifier-naming): it reads as a call, as in Python.
 public:
  constexpr slice() = default;
  constexpr slice(detail::Bound start, detail::Bound stop, detail::Bound step = {})
      : start(start.position), stop(stop.position), step(step.position.value_or(1)) {}

  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
};

/// A new axis of length 1.
inline constexpr detail::NewAxis newaxis;
/// Python's `...`: as many whole axes as the other indices leave.
inline constexpr detail::Ellipsis ellipsis;
/// Leaves reduced axes in place with length 1, so that the result broadcasts against the input.
inline constexpr detail::KeepDims keepdims = detail::KeepDims::yes;

/// An integer, an integer array with no axes, a `slice`, `newaxis` or `ellipsis`.
class Index {
 public:
  constexpr Index(detail::Integer auto position) : kind_(Kind::position), range_(position, {}) {}
  template <template <class> class A, class T>
    requires(std::is_void_v<T> || detail::Integer<T>) && requires(A<T> array) { handle_of(array); }
  Index(const A<T>& position) : kind_(Kind::array), array_(handle_of(position)) {}
  constexpr Index(const slice& range) : kind_(Kind::range), range_(range) {}
  constexpr Index(detail::NewAxis /*tag*/) : kind_(Kind::new_axis) {}
  constexpr Index(detail::Ellipsis /*tag*/) : kind_(Kind::rest) {}

 private:
  friend struct detail::IndexReader;
  enum class Kind : std::uint8_t { position, array, range, new_axis, rest };

  Kind kind_;
  slice range_;
  detail::NodePtr array_;
};

namespace detail::inline frontend {

/// Indices in braces, or in a vector.
struct IndexList : std::span<const Index> {
  IndexList(std::initializer_list<Index> indices) : span(indices.begin(), indices.size()) {}
  IndexList(const std::vector<Index>& indices) : span(indices) {}
};

}  // namespace detail::inline frontend

}  // namespace onepass
