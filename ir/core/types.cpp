#include "ir/core/types.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

namespace onepass {

std::ostream& operator<<(std::ostream& out, DType type) { return out << detail::name_of(type); }

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  return out << detail::to_string(shape);
}

namespace detail::inline ir {

void internal_error(std::string_view what) {
  raise<Error>("internal error in onepass, please report it: {}", what);
}

std::optional<DType> dtype_named(std::string_view name) {
  const DTypeInfo* found = std::ranges::find(dtype_table, name, &DTypeInfo::name);
  if (found == std::end(dtype_table)) return std::nullopt;
  return static_cast<DType>(found - dtype_table);
}

std::string to_string(const Shape& shape) { return fmt::format("({})", fmt::join(shape, ", ")); }

void check_shape(std::string_view operation, const Shape& shape, DType type) {
  // Leaves room to round sizes up and add offsets without a further check.
  constexpr std::int64_t max_bytes = std::int64_t{1} << 62;
  if (shape.size() > max_rank) {
    raise<LimitError>("{}: {} axes are more than the limit of {}", operation, shape.size(),
                      max_rank);
  }
  if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; })) {
    raise<ShapeError>("{}: the shape {} has a negative extent", operation, to_string(shape));
  }
  std::int64_t bytes = size_of(type);
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes) ||
        bytes > max_bytes) {
      raise<LimitError>("{}: the size of a {} array of shape {} overflows; the limit is 2^62 bytes",
                        operation, name_of(type), to_string(shape));
    }
  }
}

}  // namespace detail::inline ir
}  // namespace onepass
