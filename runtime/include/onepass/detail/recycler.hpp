// An allocator that reuses the blocks which the calling thread has freed.
#pragma once

#include <cstddef>
#include <onepass/detail/export.hpp>

namespace onepass::detail::inline runtime {

/// As `operator new` and the sized `operator delete`.
ONEPASS_API void* take_block(std::size_t bytes);
ONEPASS_API void give_back_block(void* block, std::size_t bytes) noexcept;

template <class T>
struct Recycler {
  using value_type = T;

  Recycler() = default;
  template <class U>
  Recycler(Recycler<U> /*other*/) {}

  // NOLINTBEGIN(bugprone-sizeof-expression): the elements may be pointers.
  T* allocate(std::size_t count) { return static_cast<T*>(take_block(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) {
    give_back_block(static_cast<void*>(block), count * sizeof(T));
  }
  // NOLINTEND(bugprone-sizeof-expression)
  bool operator==(const Recycler&) const = default;
};

}  // namespace onepass::detail::inline runtime
