// A growing array for the tables that each evaluation fills.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace onepass::detail::inline ir {

/// Unlike a vector, it makes room for several items with one test, and leaves them uninitialised.
template <class T>
class FlatList {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  FlatList() = default;
  FlatList(const FlatList& other) { append(other); }
  FlatList(FlatList&& other) noexcept { swap(other); }
  FlatList& operator=(FlatList other) noexcept {
    swap(other);
    return *this;
  }
  ~FlatList() { std::allocator<T>().deallocate(begin_, capacity()); }

  [[nodiscard]] T* data() const { return begin_; }
  [[nodiscard]] T* begin() const { return begin_; }
  [[nodiscard]] T* end() const { return end_; }
  [[nodiscard]] std::size_t size() const { return end_ - begin_; }
  [[nodiscard]] std::size_t capacity() const { return limit_ - begin_; }
  [[nodiscard]] bool empty() const { return begin_ == end_; }
  T& operator[](std::size_t index) const { return begin_[index]; }
  [[nodiscard]] T& back() const { return end_[-1]; }

  /// Adds so many items, which the caller must fill in.
  T* extend(std::size_t count) {
    if (static_cast<std::size_t>(limit_ - end_) < count) [[unlikely]]
      grow(count);
    return std::exchange(end_, end_ + count);
  }
  /// Makes sure that the next `push_back` allocates nothing.
  [[gnu::always_inline]] void reserve_one() {
    if (end_ == limit_) [[unlikely]]
      grow(1);
  }
  void push_back(T item) { emplace_back(item); }
  /// Builds the item in its place. Copying one that was just built field by field would stall.
  template <class... Fields>
  [[gnu::always_inline]] T& emplace_back(const Fields&... fields) {
    reserve_one();
    return *new (end_++) T{fields...};
  }
  /// The items must lie elsewhere.
  void append(std::span<const T> items) { std::ranges::copy(items, extend(items.size())); }
  void pop_back(std::size_t count = 1) { end_ -= count; }
  void truncate(std::size_t size) { end_ = begin_ + size; }
  void clear() { end_ = begin_; }

  /// For items without padding.
  [[nodiscard]] bool has_bytes_of(const FlatList& other) const {
    return size() == other.size() &&
           (empty() || std::memcmp(begin_, other.begin_, size() * sizeof(T)) == 0);
  }

 private:
  void swap(FlatList& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  [[gnu::noinline]] void grow(std::size_t count) {
    const std::size_t room = std::max({size() + count, 2 * size(), std::size_t{16}});
    FlatList larger;
    larger.begin_ = std::allocator<T>().allocate(room);
    larger.end_ = std::uninitialized_copy(begin_, end_, larger.begin_);
    larger.limit_ = larger.begin_ + room;
    swap(larger);
  }

  T* begin_ = nullptr;
  T* end_ = nullptr;
  T* limit_ = nullptr;
};

}  // namespace onepass::detail::inline ir
