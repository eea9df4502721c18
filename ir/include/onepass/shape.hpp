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

  /// The number of axes.
  [[nodiscard]] std::size_t size() const { return many_.empty() ? few_count_ : many_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  [[nodiscard]] std::int64_t* begin() { return many_.empty() ? few_.data() : many_.data(); }
  [[nodiscard]] std::int64_t* end() { return begin() + size(); }
  [[nodiscard]] const std::int64_t* begin() const {
    return many_.empty() ? few_.data() : many_.data();
  }
  [[nodiscard]] const std::int64_t* end() const { return begin() + size(); }

  std::int64_t& operator[](std::size_t axis) { return begin()[axis]; }
  std::int64_t operator[](std::size_t axis) const { return begin()[axis]; }

  void push_back(std::int64_t extent) {
    if (few_count_ < few_.size()) {
      few_[few_count_++] = extent;
      return;
    }
    if (many_.empty()) many_.assign(few_.begin(), few_.end());
    many_.push_back(extent);
  }

  friend bool operator==(const Shape& a, const Shape& b) {
    return a.few_count_ == b.few_count_ &&
           (a.many_.empty() && b.many_.empty() ? a.few_ == b.few_ : a.many_ == b.many_);
  }

 private:
  // The usual ranks need no heap.
  std::array<std::int64_t, 4> few_{};
  std::size_t few_count_ = 0;
  std::vector<std::int64_t> many_;
};

ONEPASS_API std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace onepass
