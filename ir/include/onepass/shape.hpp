#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <onepass/detail/export.hpp>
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
class Shape {
 public:
  template <std::integral... Extents>
  Shape(Extents... extents) {
    (push_back(detail::as_index(extents)), ...);
  }

  Shape(const std::vector<std::int64_t>& extents) {
    for (const std::int64_t extent : extents) push_back(extent);
  }

  Shape(const Shape& other) : storage_(other.storage_), size_(other.size_) {
    if (is_on_heap()) [[unlikely]]
      storage_.many = copy_to_heap(other.begin(), size_, size_);
  }
  Shape(Shape&& other) noexcept : storage_(other.storage_), size_(other.size_) {
    if (is_on_heap()) [[unlikely]] {
      other.storage_.few = {};
      other.size_ = 0;
    }
  }
  Shape& operator=(const Shape& other) {
    if (is_on_heap() || other.is_on_heap()) [[unlikely]]
      return *this = Shape(other);
    storage_ = other.storage_;
    size_ = other.size_;
    return *this;
  }
  Shape& operator=(Shape&& other) noexcept {
    std::swap(storage_, other.storage_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Shape() {
    if (is_on_heap()) [[unlikely]]
      delete[] storage_.many;
  }

  /// The number of axes.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::int64_t* begin() { return is_on_heap() ? storage_.many : storage_.few.data(); }
  [[nodiscard]] std::int64_t* end() { return begin() + size_; }
  [[nodiscard]] const std::int64_t* begin() const {
    return is_on_heap() ? storage_.many : storage_.few.data();
  }
  [[nodiscard]] const std::int64_t* end() const { return begin() + size_; }
  std::int64_t& operator[](std::size_t axis) { return begin()[axis]; }
  std::int64_t operator[](std::size_t axis) const { return begin()[axis]; }

  void push_back(std::int64_t extent) {
    if (size_ >= few_axes) return push_to_heap(extent);
    storage_.few[size_++] = extent;
  }

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.size_ != b.size_) return false;
    // The places that are not in use hold zeros.
    if (!a.is_on_heap()) return __builtin_memcmp(&a.storage_, &b.storage_, sizeof(Storage)) == 0;
    return __builtin_memcmp(a.begin(), b.begin(), a.size_ * sizeof(std::int64_t)) == 0;
  }

 private:
  /// The usual ranks need no heap.
  static constexpr std::size_t few_axes = 4;

  [[nodiscard]] bool is_on_heap() const { return size_ > few_axes; }
  /// New memory for at least `room` values, which begins with a copy of `count`.
  ONEPASS_API static std::int64_t* copy_to_heap(const std::int64_t* values, std::size_t count,
                                                std::size_t room);
  ONEPASS_API void push_to_heap(std::int64_t extent);

  union Storage {
    std::array<std::int64_t, few_axes> few;
    std::int64_t* many;
  } storage_{};
  std::size_t size_ = 0;
};

ONEPASS_API std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace onepass
