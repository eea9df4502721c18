// Printing through `<<` and fmt. A format specification, as in "{:.2f}", applies to each element.
#pragma once

#include <fmt/core.h>
// From fmt 11 on, `fmt::format` needs this header, which takes longer to compile.
#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif

#include <iosfwd>
#include <onepass/array.hpp>
#include <onepass/detail/compound.hpp>
#include <string>
#include <string_view>

namespace onepass {

namespace detail::inline frontend {

ONEPASS_API std::string to_text(const ArrayBase& array, std::string_view specification);
ONEPASS_API std::string to_text(const Shape& shape, std::string_view specification);
ONEPASS_API std::string to_text(const DType& type, std::string_view specification);
ONEPASS_API std::string to_text(const Target& target, std::string_view specification);
ONEPASS_API std::string half_text(const Scalar& half, std::string_view specification);

/// The fmt formatter for a type that `text_of` turns into text.
template <class T, std::string (*text_of)(const T&, std::string_view)>
class Formatter {
 public:
  constexpr auto parse(fmt::format_parse_context& context) {
    const auto* end = context.begin();
    while (end != context.end() && *end != '}') ++end;
    specification_ = {context.begin(), end};
    return end;
  }

  template <class Context>
  auto format(const T& value, Context& context) const {
    // Not `format_to`: clang 19 cannot link to that in a fmt 9 that was built with g++.
    auto out = context.out();
    for (const char c : text_of(value, specification_)) *out++ = c;
    return out;
  }

 private:
  std::string_view specification_;
};

}  // namespace detail::inline frontend

template <class T>
std::ostream& operator<<(std::ostream& out, const Array<T>& array) {
  return out << detail::to_text(array, "");
}

}  // namespace onepass

template <class T>
struct fmt::formatter<onepass::Array<T>>
    : onepass::detail::Formatter<onepass::detail::ArrayBase, onepass::detail::to_text> {};
template <int exponent_bits>
struct fmt::formatter<onepass::detail::Half<exponent_bits>>
    : onepass::detail::Formatter<onepass::detail::Scalar, onepass::detail::half_text> {};
template <>
struct fmt::formatter<onepass::Shape>
    : onepass::detail::Formatter<onepass::Shape, onepass::detail::to_text> {};
template <>
struct fmt::formatter<onepass::DType>
    : onepass::detail::Formatter<onepass::DType, onepass::detail::to_text> {};
template <>
struct fmt::formatter<onepass::Target>
    : onepass::detail::Formatter<onepass::Target, onepass::detail::to_text> {};

template <onepass::detail::Tensor T>
struct fmt::formatter<T> : fmt::formatter<typename onepass::detail::SequenceTraits<T>::Item> {
  template <class Context>
  auto format(const T& x, Context& context) const {
    auto out = context.out();
    for (int i = 0; i < x.size(); ++i) {
      for (const char c : std::string_view(i == 0 ? "[" : ", ")) *out++ = c;
      context.advance_to(out);
      out = formatter<typename onepass::detail::SequenceTraits<T>::Item>::format(x[i], context);
    }
    *out++ = ']';
    return out;
  }
};

// It prints tables too, wherever the data library is on the include path. The compiler's layers
// are built without it.
#if __has_include(<onepass/table.hpp>)
#include <onepass/table.hpp>
#endif
