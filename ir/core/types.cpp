#include "ir/core/types.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <ostream>

namespace onepass {

std::ostream& operator<<(std::ostream& out, DType type) { return out << detail::name_of(type); }

// The heap holds a power of two of values, so the size tells when it is full.
std::int64_t* Shape::copy_to_heap(const std::int64_t* values, std::size_t count, std::size_t room) {
  auto* copy = new std::int64_t[std::bit_ceil(room)];
  std::copy_n(values, count, copy);
  return copy;
}

void Shape::push_to_heap(std::int64_t extent) {
  if (std::has_single_bit(size_)) {
    std::int64_t* larger = copy_to_heap(begin(), size_, size_ + 1);
    if (is_on_heap()) delete[] storage_.many;
    storage_.many = larger;
  }
  storage_.many[size_++] = extent;
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  return out << detail::to_string(shape);
}

namespace detail::inline ir {

void internal_error(std::string_view what) {
  raise<Error>("internal error in onepass, please report it: {}", what);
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

Shape row_major_strides(const Shape& shape) {
  Shape strides = shape;
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  std::int64_t* extent = result.end() - shorter.size();
  for (const std::int64_t other : shorter) {
    if (*extent == 1) *extent = other;
    if (other != 1 && other != *extent) return std::nullopt;
    ++extent;
  }
  return result;
}

}  // namespace detail::inline ir
}  // namespace onepass
