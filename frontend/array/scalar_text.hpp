#pragma once

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <onepass/format.hpp>
#include <string>

#include "ir/core/strict_floats.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline frontend {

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

/// 8-bit integers print as numbers, and complex ones as `<<` prints them. A NaN's sign depends on
/// the target, so it is left out.
inline std::string to_text(const Scalar& scalar, std::string_view specification) {
  if (is_half(scalar.type)) return half_text(scalar, specification);
  const StrictFloats strict;
  const auto part = [&](Bits bits) {
    return visit_arithmetic(part_of(scalar.type), [&]<class T>(T) {
      const T value = from_bits<T>(bits);
      return format_with(specification,
                         std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value);
    });
  };
  if (!is_complex(scalar.type)) return part(scalar.bits);
  return fmt::format("({},{})", part(scalar.bits), part(scalar.imaginary_bits));
}

}  // namespace onepass::detail::inline frontend
