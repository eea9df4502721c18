#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <onepass/detail/export.hpp>
#include <onepass/detail/per_axis.hpp>
#include <utility>
#include <vector>

namespace onepass {

namespace detail::inline ir {

/// Saturates, since an unsigned number that has wrapped around must not turn negative, and so count
/// from the end or mean "whatever fits".
constexpr std::int64_t as_index(std::integral auto index) {
  return std::cmp_greater(+index, INT64_MAX) ? INT64_MAX : static_cast<std::int64_t>(index);
}

}  // namespace detail::inline ir

/// One integer for each axis, outermost first: an array's extents, or its strides in elements.
class Shape : public detail::PerAxis<std::int64_t> {
 public:
  template <std::integral... Extents>
  Shape(Extents... extents) {
    (push_back(detail::as_index(extents)), ...);
  }

  Shape(const std::vector<std::int64_t>& extents) {
    for (const std::int64_t extent : extents) push_back(extent);
  }

  friend bool operator==(const Shape& a, const Shape& b) { return a.has_bytes_of(b); }
};

ONEPASS_API std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace onepass
