// The vocabulary that all layers share, and what they need to know about types and shapes.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <onepass/detail/op.hpp>
#include <onepass/detail/scalar.hpp>
#include <onepass/dtype.hpp>
#include <onepass/error.hpp>
#include <onepass/shape.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace onepass::detail::inline ir {

inline constexpr std::size_t max_rank = 64;
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Throws an `Error` that reports a bug in the library.
[[noreturn]] void internal_error(std::string_view what);

template <class E, class... Args>
[[noreturn]] void raise(fmt::format_string<Args...> format, Args&&... args) {
  throw E(fmt::format(format, std::forward<Args>(args)...));
}

/// Calls `f` with a zero of the built-in C++ type that `type` names.
template <class F>
decltype(auto) visit_arithmetic(DType type, F&& f) {
  switch (type) {
    case DType::bool_: return f(bool{});
    case DType::int8: return f(std::int8_t{});
    case DType::int16: return f(std::int16_t{});
    case DType::int32: return f(std::int32_t{});
    case DType::int64: return f(std::int64_t{});
    case DType::uint8: return f(std::uint8_t{});
    case DType::uint16: return f(std::uint16_t{});
    case DType::uint32: return f(std::uint32_t{});
    case DType::uint64: return f(std::uint64_t{});
    case DType::float32: return f(float{});
    case DType::float64: return f(double{});
    default: internal_error(fmt::format("{} where a built-in type is needed", name_of(type)));
  }
}

/// The same for any real type, and so also for halves.
template <class F>
decltype(auto) visit_real(DType type, F&& f) {
  if (type == DType::float16) return f(float16{});
  if (type == DType::bfloat16) return f(bfloat16{});
  return visit_arithmetic(type, f);
}

constexpr int bit_width(DType type) { return 8 * size_of(type); }

/// The inverse of `name_of`.
std::optional<DType> dtype_named(std::string_view name);

std::string to_string(const Shape& shape);

/// A `Shape`, or the planner's `Sizes`.
template <class S>
concept AxisList = requires(S list) { PerAxis(list); };

/// The product of extents that `check_shape` has accepted.
template <AxisList S>
auto element_count(const S& shape) {
  decltype(shape[0]) count = shape.empty() ? decltype(count){1} : shape[0];
  for (std::size_t axis = 1; axis < shape.size(); ++axis) count *= shape[axis];
  return count;
}
/// Refuses negative extents, too many axes, and arrays whose size in bytes overflows.
void check_shape(std::string_view operation, const Shape& shape, DType type);

template <AxisList S>
S row_major_strides(const S& shape) {
  S strides = shape;
  decltype(shape[0]) stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) strides[axis] = stride;
  return strides;
}

template <AxisList S>
bool is_row_major(const S& shape, const S& strides) {
  decltype(shape[0]) expected = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; expected *= shape[axis]) {
    if (strides[axis] != expected && shape[axis] > 1) return false;
  }
  return true;
}

/// The shape that both broadcast to, by NumPy's rules.
template <AxisList S>
std::optional<S> broadcast(const S& a, const S& b) {
  const S& shorter = a.size() < b.size() ? a : b;
  S result = a.size() < b.size() ? b : a;
  auto* extent = result.end() - shorter.size();
  for (const auto other : shorter) {
    if (*extent == 1) *extent = other;
    if (other != *extent && other != 1) return std::nullopt;
    ++extent;
  }
  return result;
}

template <std::integral T>
constexpr T ceil_divide(T a, T b) {
  return (a + b - 1) / b;
}

/// A stable sort for short lists. `std::stable_sort` of libstdc++ 12 makes clang warn.
template <class T, class Key>
void sort_stably(std::vector<T>& items, const Key& key) {
  for (auto item = items.begin(); item != items.end(); ++item)
    std::rotate(std::ranges::upper_bound(items.begin(), item, key(*item), {}, key), item, item + 1);
}

template <std::integral T>
constexpr T round_up(T value, T multiple) {
  return ceil_divide(value, multiple) * multiple;
}

}  // namespace onepass::detail::inline ir
