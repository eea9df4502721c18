// Printing through `<<` and fmt. A format specification, as in "{:.2f}", applies to each element.
#pragma once

#include <fmt/core.h>

#include <iosfwd>
#include <onepass/array.hpp>
#include <onepass/table.hpp>
#include <string>
#include <string_view>

namespace onepass {

namespace detail {

ONEPASS_API std::string to_text(const ArrayBase& array, std::string_view specification);
ONEPASS_API std::string to_text(const Table& table, std::string_view specification);
ONEPASS_API std::string to_text(const Text& column, std::string_view specification);
ONEPASS_API std::string to_text(const Shape& shape, std::string_view specification);
ONEPASS_API std::string to_text(DType type, std::string_view specification);
ONEPASS_API std::string to_text(Target target, std::string_view specification);

class Formatter {
 public:
  constexpr auto parse(fmt::format_parse_context& context) {
    const auto* end = context.begin();
    while (end != context.end() && *end != '}') ++end;
    specification_ = {context.begin(), end};
    return end;
  }

  template <class T, class Context>
  auto format(const T& value, Context& context) const {
    // Not `format_to`: clang 19 cannot link to that in a fmt 9 that was built with g++.
    auto out = context.out();
    for (const char c : to_text(value, specification_)) *out++ = c;
    return out;
  }

 private:
  std::string_view specification_;
};

}  // namespace detail

template <class T>
std::ostream& operator<<(std::ostream& out, const Array<T>& array) {
  return out << detail::to_text(array, "");
}

inline std::ostream& operator<<(std::ostream& out, const Table& table) {
  return out << detail::to_text(table, "");
}

inline std::ostream& operator<<(std::ostream& out, const Text& column) {
  return out << detail::to_text(column, "");
}

}  // namespace onepass

template <>
struct fmt::formatter<onepass::Text> : onepass::detail::Formatter {};
template <class T>
struct fmt::formatter<onepass::Array<T>> : onepass::detail::Formatter {};
template <>
struct fmt::formatter<onepass::Table> : onepass::detail::Formatter {};
template <>
struct fmt::formatter<onepass::Shape> : onepass::detail::Formatter {};
template <>
struct fmt::formatter<onepass::DType> : onepass::detail::Formatter {};
template <>
struct fmt::formatter<onepass::Target> : onepass::detail::Formatter {};
