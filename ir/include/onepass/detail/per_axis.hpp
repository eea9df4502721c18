// A list with one number for each axis of an array. The usual ranks need no heap.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <utility>

namespace onepass::detail::inline ir {

template <class T>
class PerAxis {
 public:
  PerAxis() = default;
  PerAxis(const PerAxis& other) : storage_(other.storage_), size_(other.size_) {
    if (is_on_heap()) [[unlikely]]
      storage_.many = copy_to_heap(other.begin(), size_, size_);
  }
  PerAxis(PerAxis&& other) noexcept : storage_(other.storage_), size_(other.size_) {
    if (is_on_heap()) [[unlikely]] {
      other.storage_.few = {};
      other.size_ = 0;
    }
  }
  PerAxis& operator=(const PerAxis& other) {
    if (is_on_heap() || other.is_on_heap()) [[unlikely]]
      return *this = PerAxis(other);
    storage_ = other.storage_;
    size_ = other.size_;
    return *this;
  }
  PerAxis& operator=(PerAxis&& other) noexcept {
    std::swap(storage_, other.storage_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~PerAxis() {
    if (is_on_heap()) [[unlikely]]
      delete[] storage_.many;
  }

  /// The number of axes.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* begin() { return is_on_heap() ? storage_.many : storage_.few.data(); }
  [[nodiscard]] T* end() { return begin() + size_; }
  [[nodiscard]] const T* begin() const {
    return is_on_heap() ? storage_.many : storage_.few.data();
  }
  [[nodiscard]] const T* end() const { return begin() + size_; }
  T& operator[](std::size_t axis) { return begin()[axis]; }
  T operator[](std::size_t axis) const { return begin()[axis]; }

  void push_back(T value) {
    if (size_ >= few_axes) return push_to_heap(value);
    storage_.few[size_++] = value;
  }

 protected:
  [[nodiscard]] bool has_bytes_of(const PerAxis& other) const {
    if (size_ != other.size_) return false;
    // The places that are not in use hold zeros.
    if (!is_on_heap()) return __builtin_memcmp(&storage_, &other.storage_, sizeof(Storage)) == 0;
    return __builtin_memcmp(begin(), other.begin(), size_ * sizeof(T)) == 0;
  }

 private:
  static constexpr std::size_t few_axes = 4;

  [[nodiscard]] bool is_on_heap() const { return size_ > few_axes; }

  /// New memory for at least `room` values, which begins with a copy of `count`. It holds a power
  /// of two of them, so the size tells when it is full.
  [[gnu::noinline]] static T* copy_to_heap(const T* values, std::size_t count, std::size_t room) {
    T* copy = new T[std::bit_ceil(room)];
    for (std::size_t i = 0; i < count; ++i) copy[i] = values[i];
    return copy;
  }

  [[gnu::noinline]] void push_to_heap(T value) {
    if (std::has_single_bit(size_)) {
      T* larger = copy_to_heap(begin(), size_, size_ + 1);
      if (is_on_heap()) delete[] storage_.many;
      storage_.many = larger;
    }
    storage_.many[size_++] = value;
  }

  union Storage {
    std::array<T, few_axes> few{};
    T* many;
  } storage_;
  std::size_t size_ = 0;
};

}  // namespace onepass::detail::inline ir
