#pragma once

#include <atomic>
#include <memory>

namespace onepass::detail::inline runtime {

/// Whether `pointer` is the only owner, beside `others` that the caller knows of. If so, the object
/// may be changed: other threads' accesses from before they let go are over, which `use_count`
/// alone does not promise.
template <class T>
[[nodiscard]] bool is_unique(const std::shared_ptr<T>& pointer, long others = 0) {
  if (pointer.use_count() != 1 + others) return false;
#ifdef __SANITIZE_THREAD__
  // The thread sanitizer does not see fences, but dropping a copy gives the same ordering.
  std::shared_ptr<T>(pointer).reset();
#else
  std::atomic_thread_fence(std::memory_order_acquire);
#endif
  return true;
}

}  // namespace onepass::detail::inline runtime
