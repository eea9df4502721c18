#pragma once

#include <iterator>
#include <onepass/detail/handles.hpp>
#include <type_traits>

namespace onepass {

template <class T>
class Span;

namespace detail::inline frontend {

template <class R>
using RangeElement = std::remove_pointer_t<decltype(std::data(std::declval<R&>()))>;

/// A vector, `std::span`, `std::array` or built-in array of numbers.
template <class R>
concept HostRange =
    Number<std::remove_const_t<RangeElement<R>>> && requires(R& range) { std::size(range); };

/// A range whose elements outlive the expression that it appears in.
template <class R>
concept LastingRange =
    HostRange<R> && (std::is_lvalue_reference_v<R> || requires { std::remove_cvref_t<R>::extent; });

template <class T>
inline constexpr bool is_span = false;
template <class T>
inline constexpr bool is_span<Span<T>> = true;

template <class R>
concept UserMemory = HostRange<R> || is_span<std::remove_cvref_t<R>>;

ONEPASS_API RawSpan make_span(const void* data, DType type, const Shape& shape,
                              const Shape* strides, Target target);

}  // namespace detail::inline frontend

/// A view of the user's own memory, on the host or on a device. It owns nothing.
template <class T>
class Span {
  static_assert(detail::Number<std::remove_const_t<T>>, "onepass: a Span holds numbers");
  static constexpr DType type = detail::dtype_of<std::remove_const_t<T>>;

 public:
  /// Row-major.
  Span(T* data, const Shape& shape, Target target = Target::cpu)
      : raw_(detail::make_span(data, type, shape, nullptr, target)) {}

  /// Strides count elements, and may be zero or negative.
  Span(T* data, const Shape& shape, const Shape& strides, Target target = Target::cpu)
      : raw_(detail::make_span(data, type, shape, &strides, target)) {}

  template <detail::LastingRange R>
    requires std::is_convertible_v<detail::RangeElement<R>*, T*>
  Span(R&& range)
      : Span(std::data(range), Shape{std::size(range)}) {
  }  // NOLINT(bugprone-forwarding-reference-overload)

  template <class U>
    requires std::is_same_v<const U, T>
  Span(const Span<U>& other) : raw_(raw_span(other)) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(raw_.data); }
  [[nodiscard]] const Shape& shape() const { return raw_.shape; }
  [[nodiscard]] const Shape& strides() const { return raw_.strides; }
  [[nodiscard]] Target target() const { return raw_.target; }

 private:
  friend const detail::RawSpan& raw_span(const Span& span) { return span.raw_; }

  detail::RawSpan raw_;
};

template <detail::HostRange R>
Span(R&&) -> Span<detail::RangeElement<R>>;

}  // namespace onepass
