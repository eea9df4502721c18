#pragma once

#include <fmt/format.h>

#include <string>

#include "ir/types.hpp"

namespace onepass::detail {

/// `specification` is what follows the colon in fmt's braces.
template <class T>
std::string format_with(std::string_view specification, const T& value) {
  try {
    return fmt::format(fmt::runtime(fmt::format("{{:{}}}", specification)), value);
  } catch (const fmt::format_error& error) {
    raise<ValueError>(R"(the format "{{:{}}}" does not suit the value {}: {})", specification,
                      value, error.what());
  }
}

/// 8-bit integers print as numbers, and complex ones as `<<` prints them.
inline std::string to_text(Scalar scalar, std::string_view specification) {
  const auto part = [&](Bits bits) {
    return visit_real(part_of(scalar.type),
                      [&]<class T>(T) { return format_with(specification, from_bits<T>(bits)); });
  };
  if (!is_complex(scalar.type)) return part(scalar.bits);
  return fmt::format("({},{})", part(scalar.bits), part(scalar.imaginary_bits));
}

}  // namespace onepass::detail
