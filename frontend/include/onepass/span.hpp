#pragma once

#include <iterator>
#include <onepass/detail/compound.hpp>
#include <onepass/detail/handles.hpp>
#include <type_traits>

namespace onepass {

template <class T>
class Span;

namespace detail::inline frontend {

template <class R>
using RangeElement = std::remove_pointer_t<decltype(std::data(std::declval<R&>()))>;

/// A vector, `std::span`, `std::array` or built-in array of numbers or compounds.
template <class R>
concept StorableRange =
    Storable<std::remove_const_t<RangeElement<R>>> && requires(R& range) { std::size(range); };

/// One of numbers.
template <class R>
concept HostRange = StorableRange<R> && Number<std::remove_const_t<RangeElement<R>>>;

/// A range whose elements outlive the expression that it appears in.
template <class R>
concept LastingRange = StorableRange<R> && (std::is_lvalue_reference_v<R> ||
                                            requires { std::remove_cvref_t<R>::extent; });

template <class T>
inline constexpr bool is_span = false;
template <class T>
inline constexpr bool is_span<Span<T>> = true;

template <class R>
concept UserMemory = HostRange<R> || is_span<std::remove_cvref_t<R>>;

ONEPASS_API RawSpan make_span(const void* data, DType type, const Shape& shape,
                              const Shape* strides, Target target);
/// The span with further axes, which are dense and make up one of its elements.
ONEPASS_API RawSpan with_inner_axes(const RawSpan& span, const Shape& axes);

/// The span as the runtime sees it: with further axes for a compound.
template <class T>
decltype(auto) numbers_of(const Span<T>& span) {
  if constexpr (Number<std::remove_const_t<T>>) {
    return raw_span(span);
  } else {
    return with_inner_axes(raw_span(span), axes_of<std::remove_const_t<T>>());
  }
}

template <class T>
struct NumberInTraits {
  static_assert(has_one_field_type<T>,
                "onepass: an Array has one type, so a struct of several goes only to kernels");
  using Type = std::conditional_t<Number<T>, T, TypeOf<unit_of<T>>>;
};

/// The elements of the array that memory of `T`s stands for.
template <class T>
using NumberIn = typename NumberInTraits<std::remove_const_t<T>>::Type;

}  // namespace detail::inline frontend

/// A view of the user's own memory, on the host or on a device. It owns nothing.
template <class T>
class Span {
  static_assert(
      detail::Storable<std::remove_const_t<T>>,
      "onepass: a Span holds numbers, Vec, Mat, or a struct whose ONEPASS_STRUCT comes before");
  static constexpr DType type = detail::unit_of<std::remove_const_t<T>>;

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

template <detail::StorableRange R>
Span(R&&) -> Span<detail::RangeElement<R>>;

}  // namespace onepass
