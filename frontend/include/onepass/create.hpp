// New arrays. All are lazy, so they take no memory when they fuse into other work.
#pragma once

#include <onepass/array.hpp>
#include <onepass/detail/numbers.hpp>

namespace onepass {

namespace detail::inline frontend {

/// A `Shape` needs a conversion to this, so `std::empty` stays the better match for one.
struct Extents : Shape {
  using Shape::Shape;
  Extents(const Shape& shape) : Shape(shape) {}
};

struct LinspaceOptions {
  bool endpoint = true;
};

ONEPASS_API NodePtr make_full(const char* operation, const Shape& shape, Scalar value);
ONEPASS_API NodePtr make_integer_range(DType type, Scalar start, Scalar stop, Scalar step);
ONEPASS_API NodePtr make_real_range(DType type, DType bounds, double start, double stop,
                                    double step);
ONEPASS_API NodePtr make_linspace(DType type, double start, double stop, std::int64_t count,
                                  bool endpoint);
ONEPASS_API NodePtr make_borrowed(const RawSpan& span);

namespace numpy {
ONEPASS_API Array<> identity_matrix(DType type, std::int64_t rows, std::int64_t columns,
                                    std::int64_t k);
}  // namespace numpy

template <class T, class Default>
using OrElse = std::conditional_t<std::is_void_v<T>, Default, T>;

}  // namespace detail::inline frontend

/// An array filled with `value`. Without `T`, the elements have the type of the value.
template <class T = void, detail::Number V>
[[nodiscard]] Array<detail::OrElse<T, V>> full(const Shape& shape, V value) {
  using Element = detail::OrElse<T, V>;
  return Array<Element>(detail::make_full("full", shape, detail::exactly<Element>("full", value)));
}

template <detail::Number T = double>
[[nodiscard]] Array<T> zeros(const Shape& shape) {
  return Array<T>(detail::make_full("zeros", shape, T{0}));
}

template <detail::Number T = double>
[[nodiscard]] Array<T> ones(const Shape& shape) {
  return Array<T>(detail::make_full("ones", shape, T{1}));
}

/// The same as `zeros`, which cost nothing until they are needed.
template <detail::Number T = double>
[[nodiscard]] Array<T> empty(const detail::Extents& shape) {
  return Array<T>(detail::make_full("empty", shape, T{0}));
}

/// A matrix with ones on diagonal `k`, which counts upwards from the main one, and zeros elsewhere.
template <detail::Number T = double>
[[nodiscard]] Array<T> eye(std::int64_t rows, std::optional<std::int64_t> columns = std::nullopt,
                           std::int64_t k = 0) {
  return detail::numpy::identity_matrix(detail::dtype_of<T>, rows, columns.value_or(rows), k)
      .template as<T>();
}

/// `start`, `start + step`, ... up to but excluding `stop`. Without `T`, integers give `int64_t`
/// and other numbers their common type.
template <class T = void, detail::Real Start, detail::Real Stop, detail::Real Step = int>
[[nodiscard]] auto arange(Start start, Stop stop, Step step = 1) {
  using Common = decltype(start + stop + step);
  using Element =
      detail::OrElse<T, std::conditional_t<std::is_integral_v<Common>, std::int64_t, Common>>;
  constexpr DType type = detail::dtype_of<Element>;
  if constexpr (std::is_integral_v<Common>) {
    return Array<Element>(detail::make_integer_range(type, start, stop, step));
  } else {
    return Array<Element>(
        detail::make_real_range(type, detail::dtype_of<Common>, static_cast<double>(start),
                                static_cast<double>(stop), static_cast<double>(step)));
  }
}

template <class T = void, detail::Real Stop>
[[nodiscard]] auto arange(Stop stop) {
  return arange<T>(0, stop);
}

/// `count` evenly spaced numbers, the first exactly `start` and the last exactly `stop`. With
/// `{.endpoint = false}`, the next one would be `stop`.
template <detail::Number T = double>
[[nodiscard]] Array<T> linspace(double start, double stop, std::int64_t count,
                                detail::LinspaceOptions options = {}) {
  return Array<T>(detail::make_linspace(detail::dtype_of<T>, start, stop, count, options.endpoint));
}

/// An array that reads the user's memory without a copy. The memory must stay alive and unchanged
/// until the expressions that use it have been evaluated. Updates such as `total += borrow(chunk)`
/// run at once, and `copy_to` and kernels evaluate what still reads the memory that they write.
template <class Memory>
  requires detail::LastingRange<Memory> || detail::is_span<std::remove_cvref_t<Memory>>
[[nodiscard]] auto borrow(Memory&& memory) {
  const auto span = Span(memory);
  return Array<detail::NumberIn<std::remove_pointer_t<decltype(span.data())>>>(
      detail::make_borrowed(detail::numbers_of(span)));
}

template <detail::HostRange Memory>
  requires(!detail::LastingRange<Memory>)
void borrow(Memory&&) = delete;  // A temporary would be gone before it is read: use Array(values).

}  // namespace onepass
