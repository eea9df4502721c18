#pragma once

#include <atomic>
#include <memory>

namespace onepass::detail::inline runtime {

/// Whether nothing else holds it. If so, it may be changed: what other threads did with it before
/// they let go is over, which `use_count` alone does not promise.
template <class T>
[[nodiscard]] bool is_sole_holder(const std::shared_ptr<T>& pointer) {
  if (pointer.use_count() != 1) return false;
#ifdef __SANITIZE_THREAD__
  // It does not see fences, but dropping a copy orders the same.
  std::shared_ptr<T>(pointer).reset();
#else
  std::atomic_thread_fence(std::memory_order_acquire);
#endif
  return true;
}

}  // namespace onepass::detail::inline runtime
