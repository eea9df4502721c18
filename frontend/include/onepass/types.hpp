// Questions about element types that are known only at run time, as the array API standard has
// them.
#pragma once

#include <onepass/array.hpp>
#include <string_view>

namespace onepass {

namespace detail::inline frontend {

struct FloatInfo {
  int bits;
  double eps;
  double max;
  double min;
  double smallest_normal;
  /// For a complex type, that of its parts.
  DType dtype;
};

struct IntegerInfo {
  int bits;
  std::uint64_t max;
  std::int64_t min;
  DType dtype;
};

/// A `DType`, or an array for its type.
struct TypeOrArray {
  TypeOrArray(DType type) : type(type) {}
  TypeOrArray(const ArrayBase& array) : type(array.dtype()) {}

  DType type;
};

}  // namespace detail::inline frontend

/// The smallest type that all of these widen to, as in NumPy. Operators follow C++ instead.
template <std::convertible_to<detail::TypeOrArray>... X>
  requires(sizeof...(X) > 0)
[[nodiscard]] DType result_type(const X&... types) {
  return detail::common_type(std::array{detail::TypeOrArray(types).type...});
}

/// NumPy's "safe" casting, which is when an array converts unasked.
[[nodiscard]] inline bool can_cast(detail::TypeOrArray from, DType to) {
  return detail::widens(from.type, to);
}

/// `kind` is "bool", "signed integer", "unsigned integer", "integral", "real floating", "complex
/// floating" or "numeric".
[[nodiscard]] ONEPASS_API bool isdtype(DType dtype, std::string_view kind);

/// These throw `TypeError` for a type of another kind.
[[nodiscard]] ONEPASS_API detail::FloatInfo finfo(detail::TypeOrArray type);
[[nodiscard]] ONEPASS_API detail::IntegerInfo iinfo(detail::TypeOrArray type);

}  // namespace onepass
